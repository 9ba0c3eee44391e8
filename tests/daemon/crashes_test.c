/* Nothing is lost when processes die or the disk fails. FTHPO_KILLS sets the length of the storm.
 */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/daemon/trials.h"

/* 0 where the trial has no runner. */
static int runner_of(int trial) {
    struct flock lock = {.l_type = F_WRLCK};
    int fd = open(test_format("home/searches/s/trials/%d/lock", trial), O_RDONLY | O_CLOEXEC);
    bool held = fd >= 0 && fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    if (fd >= 0)
        close(fd);
    return held ? lock.l_pid : 0;
}

static void kill_runner(int trial) {
    int pid = runner_of(trial);
    if (pid > 0)
        kill(pid, SIGKILL);
}

static const char *sql(const char *query) {
    return run_ok("sqlite3 -cmd '.timeout 60000' home/fthpo.db \"%s\"", query);
}

START_TEST(trials_go_on_without_a_daemon_and_the_next_adopts_them) {
    int daemon = daemon_start("--slots 2");
    submit_script("s", 2, "",
                  "echo $n >>starts; echo fthpo: loss=9\n" AWAIT(
                      "go") "echo fthpo: loss=$n; touch past-$n\n"
                            "[ $n = 2 ] && " AWAIT("end") "exit 0");
    wait_until(g_str_equal(sql("SELECT count(*) FROM reports"), "2\n"));
    daemon_stop(daemon, SIGKILL);
    write_text("go", "");
    wait_until(exists("past-1") && exists("past-2") && (!runner_of(1) || !runner_of(2)));
    daemon_start("--slots 2");
    wait_until(count_in_search("s", "completed") == 1);
    ck_assert_int_eq(count_in_search("s", "running"), 1);
    write_text("end", "");
    ck_assert_int_eq(count_of(search_ended("s"), "completed"), 2);
    ck_assert_str_eq(run_ok("sort starts | xargs"), "1 2\n");
    ck_assert_str_eq(sql("SELECT count(*) FROM reports"), "4\n");
}
END_TEST

START_TEST(a_dead_runners_tree_is_ended_before_the_retry) {
    daemon_start("--slots 1");
    submit_script("s", 1, "",
                  "[ -e pid ] && kill -0 $(cat pid) 2>/dev/null && ! grep -q zombie /proc/$(cat "
                  "pid)/status && touch overlap\n"
                  "setsid sleep 600 & echo $! >pid; echo fthpo: loss=1; echo >>starts; sleep 600");
    for (size_t attempt = 1; attempt <= 2; attempt++) {
        wait_until(exists("starts") && strlen(read_text("starts")) == attempt);
        kill_runner(1);
    }
    Json *search = search_ended("s");
    ck_assert_str_eq(text_at(search, "failures.0.kind"), "lost");
    ck_assert_double_eq(number_at(trial_of("s", 1), "attempt"), 2);
    ck_assert(!exists("overlap"));
    ck_assert_int_eq(trial_processes(scratch_path("home")), 0);
}
END_TEST

START_TEST(a_storm_of_kills_loses_nothing) {
    int kills = (int)strtol(g_getenv("FTHPO_KILLS") ? g_getenv("FTHPO_KILLS") : "20", NULL, 10);
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    int daemon = daemon_start("--slots 4");
    submit_script("s", 100000, "retries: 1000",
                  "echo $(basename $FTHPO_TRIAL_DIR) >>starts\n"
                  "for e in 1 2 3; do sleep 0.02; echo fthpo: epoch=$e loss=$n; done");
    submit("name: x\nexternal: true\ntrials: 1\nearly_stopping: none\nobjective: loss\nspace: {x: "
           "{int: [1, 2]}}");
    api_post("/searches/x/ask", NULL);
    g_autoptr(GString) finished = g_string_new(NULL);
    for (int i = 1; i <= kills; i++) {
        g_usleep(g_rand_int_range(random, 0, 120000));
        Json *trials = api_get("/searches/s/trials?state=running&brief=true");
        g_string_append(finished,
                        sql("SELECT number, attempt FROM trials WHERE state = 'completed'"));
        api_post("/searches/x/trials/1/reports",
                 test_format("{\"attempt\": 1, \"epoch\": %d, \"metrics\": {\"loss\": 1}}", i));
        if (i % 2 == 0 && at(trials, "trials.0")) {
            kill_runner((int)number_at(trials, "trials.0.number"));
        } else {
            daemon_stop(daemon, SIGKILL);
            daemon = daemon_start("--slots 4");
        }
    }
    int total = (int)number_at(api_post("/searches/s/pause", NULL), "counts.completed") + 8;
    wait_until(count_in_search("s", "running") == 0);
    total = MAX(total, (int)number_at(api_get("/searches/s/trials?limit=0"), "total"));
    api_post("/searches/s/resume", test_format("{\"trials\": %d}", total));
    ck_assert_int_eq(count_of(search_ended("s"), "completed"), total);

    g_string_append(finished, sql("SELECT number, attempt FROM trials WHERE state = 'completed'"));
    write_text("finished", finished->str);
    ck_assert_str_eq(run_ok("sort -u finished | cut -d'|' -f1 | sort | uniq -d"), "");
    ck_assert_str_eq(run_ok("sort starts | uniq -c | awk 'NR == FNR {most[$1] = $2; next} $1 > "
                            "most[$2]' FS='|' finished FS=' ' -"),
                     "");
    ck_assert_str_eq(sql("SELECT count(*) FROM reports"), test_format("%d\n", 3 * total + kills));
    ck_assert_str_eq(sql("PRAGMA integrity_check"), "ok\n");
    ck_assert_int_eq(trial_processes(scratch_path("home")), 0);
    for (int trial = 1; trial <= total; trial++)
        wait_until(!runner_of(trial));
}
END_TEST

START_TEST(a_failed_write_holds_the_search_and_costs_no_retry) {
    int daemon = daemon_start("--slots 1");
    submit_script("s", 2, "retries: 0", "touch started\n" AWAIT("go") "echo fthpo: loss=$n");
    wait_until(exists("started"));
    struct rlimit usual, none;
    ck_assert_int_eq(prlimit(daemon, RLIMIT_FSIZE, NULL, &usual), 0);
    none = (struct rlimit){1, usual.rlim_max};
    ck_assert_int_eq(prlimit(daemon, RLIMIT_FSIZE, &none, NULL), 0);
    write_text("go", "");
    wait_until(cJSON_IsString(at(api_get("/machine"), "held")));
    assert_contains(text_at(api_get("/searches/s"), "message"), "nothing can be stored");
    ck_assert_int_eq(
        api("POST", "/searches", "objective: loss\nspace: {x: {int: [1, 2]}}\nexternal: true")
            .status,
        503);
    ck_assert_ptr_null(at(trial_of("s", 1), "epochs.0"));
    ck_assert_int_eq(prlimit(daemon, RLIMIT_FSIZE, &usual, NULL), 0);
    ck_assert_int_eq(count_of(search_ended("s"), "completed"), 2);
    ck_assert_double_eq(number_at(trial_of("s", 1), "attempt"), 1);
}
END_TEST

START_TEST(a_nearly_full_disk_holds_the_search_until_there_is_room) {
    run_ok("mkdir home");
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
        mount("small", "home", "tmpfs", 0, "size=160m,mode=700") != 0) {
        test_skip("needs root, to mount a small disk");
        return;
    }
    daemon_start("--slots 1");
    submit_script(
        "s", 2, "retries: 0",
        "[ -e roomy ] || { fallocate -l 100M home/filler; echo No space left on device; exit 1; }\n"
        "echo fthpo: loss=$n");
    wait_until(count_in_search("s", "queued") == 1 && exists("home/filler"));
    assert_contains(text_at(api_get("/searches/s"), "message"), "nearly full");
    run_ok("touch roomy; rm home/filler");
    ck_assert_int_eq(count_of(search_ended("s"), "completed"), 2);
}
END_TEST

START_TEST(a_search_that_cannot_be_restored_ends_its_trials) {
    int daemon = daemon_start("");
    submit("name: s\nexternal: true\nobjective: loss\nspace: {x: {uniform: [0, 1]}}");
    api_post("/searches/s/ask", NULL);
    daemon_stop(daemon, SIGKILL);
    run_ok("sqlite3 home/fthpo.db \"UPDATE searches SET spec = '{}'\"");
    daemon_start("");
    Json *search = search_ended("s");
    assert_contains(text_at(search, "message"), "submit it again");
    ck_assert_int_eq(count_of(search, "cancelled"), 1);
}
END_TEST

START_TEST(a_newer_database_is_refused_untouched) {
    ck_assert_int_eq(daemon_stop(daemon_start(""), SIGTERM), 0);
    sql("PRAGMA user_version = 99");
    const char *before = run_ok("sha256sum home/fthpo.db");
    Ran ran = run_shell("fthpo status");
    ck_assert_int_eq(ran.status, 1);
    assert_contains(ran.err, "newer fthpo");
    ck_assert_str_eq(run_ok("sha256sum home/fthpo.db"), before);
}
END_TEST

START_TEST(a_search_that_cannot_be_restored_fails_alone) {
    int daemon = daemon_start("");
    submit("name: s\nexternal: true\nobjective: loss\nspace: {x: {uniform: [0, 1]}}");
    daemon_stop(daemon, SIGTERM);
    sql("UPDATE searches SET spec = json_set(spec, '\\$.sampler', 'unheard_of')");
    daemon_start("");
    assert_contains(text_at(search_ended("s"), "message"), "sampler");
    ck_assert_int_eq(api("DELETE", "/searches/s", NULL).status, 200);
}
END_TEST

START_TEST(a_home_has_one_daemon) {
    daemon_start("");
    Ran second = run_shell("fthpo serve --listen 127.0.0.1:0");
    ck_assert_int_eq(second.status, 1);
    assert_contains(second.err, "already runs");
    api_get("/machine");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("crashes");
    TCase *tests = test_case(suite, "crashes");
    tcase_add_test(tests, trials_go_on_without_a_daemon_and_the_next_adopts_them);
    tcase_add_test(tests, a_dead_runners_tree_is_ended_before_the_retry);
    tcase_add_test(tests, a_failed_write_holds_the_search_and_costs_no_retry);
    tcase_add_test(tests, a_nearly_full_disk_holds_the_search_until_there_is_room);
    tcase_add_test(tests, a_search_that_cannot_be_restored_ends_its_trials);
    tcase_add_test(tests, a_newer_database_is_refused_untouched);
    tcase_add_test(tests, a_search_that_cannot_be_restored_fails_alone);
    tcase_add_test(tests, a_home_has_one_daemon);
    tcase_add_test(test_case(suite, "storm"), a_storm_of_kills_loses_nothing);
    return suite;
}
