/* Searches on a real slurmctld and two slurmd, in a network namespace of the test's own. */
#include <sched.h>
#include <signal.h>

#include "tests/daemon/trials.h"

static bool start_cluster(void) {
    g_setenv("PATH", test_format("%s:/usr/sbin", g_getenv("PATH")), true);
    if (run_shell("command -v slurmctld && command -v munged").status != 0 ||
        unshare(CLONE_NEWNET) != 0) {
        test_skip("needs `scripts/setup --slurm`, and root for a network namespace");
        return false;
    }
    g_setenv("SLURM_CONF", scratch_path("slurm/slurm.conf"), true);
    run_ok("%s up", source_path("tests/daemon/cluster"));
    wait_until(g_str_equal(run_shell("sinfo -h -p usual -o '%%D %%T'").out, "2 idle\n"));
    return true;
}

static const char *job_of(int trial) {
    const char *path = test_format("job-%d", trial);
    wait_until(exists(path));
    return g_strstrip((char *)read_text(path));
}

/* Each trial leaves its job's id and its GPU behind, and waits to be let go. */
#define SCRIPT                                                                                     \
    "t=$(basename $FTHPO_TRIAL_DIR); echo \"[$CUDA_VISIBLE_DEVICES]\" >gpu; echo fthpo: loss=9\n"  \
    "echo $SLURM_JOB_ID >new-$t; mv new-$t job-$t\n" AWAIT("go") "echo fthpo: loss=$n"

START_TEST(a_search_completes_across_restarts_and_an_outside_cancel) {
    if (!start_cluster())
        return;
    const char *listen = "--listen 0.0.0.0:0 --advertise 127.0.0.2";
    int daemon = daemon_start(listen);
    submit_script("s", 5, "parallel: 3\nslurm: {partition: usual, time: '10', gres: 'gpu:1'}",
                  SCRIPT);
    wait_until(g_str_equal(run_ok("ls job-* 2>/dev/null | wc -l"), "2\n"));
    int victim = exists("job-1") ? 1 : 2;
    const char *job = job_of(victim);
    assert_lacks(read_text("gpu"), "[]");

    daemon_stop(daemon, SIGKILL);
    daemon_start(listen);
    run_ok("scancel %s", job);
    wait_until(count_in_search("s", "cancelled") == 1);
    ck_assert_str_eq(text_at(trial_of("s", victim), "state"), "cancelled");
    wait_until(strstr(api("GET", "/searches/s/trials", NULL).text, "waiting in Slurm's queue"));

    run_ok("scontrol shutdown slurmctld");
    wait_until(!exists("slurm/controller.pid"));
    write_text("go", "");
    wait_until(count_in_search("s", "completed") >= 1);
    wait_until(strstr(api("GET", "/searches/s/trials", NULL).text, "Unable to contact"));
    run_ok("%s controller", source_path("tests/daemon/cluster"));
    Json *search = search_ended("s");
    ck_assert_str_eq(text_at(search, "state"), "completed");
    ck_assert_int_eq(count_of(search, "completed"), 4);
    ck_assert_str_eq(run_ok("sqlite3 home/fthpo.db 'SELECT max(attempt) FROM trials'"), "1\n");
}
END_TEST

START_TEST(preemption_costs_no_retry_and_a_refusal_gives_slurms_reason) {
    if (!start_cluster())
        return;
    daemon_start("");
    submit_script("s", 1, "retries: 0\nslurm: {partition: usual}", SCRIPT);
    submit_script("wrong", 1, "slurm: {partition: nowhere}", SCRIPT);
    assert_contains(text_at(search_ended("wrong"), "failures.0.message"), "partition");
    const char *first = job_of(1);
    run_ok("sbatch -p urgent -N 2 -o /dev/null --wrap true");
    wait_until(!g_str_equal(job_of(1), first));
    ck_assert_str_eq(text_at(trial_of("s", 1), "device"), test_format("Slurm job %s", job_of(1)));
    ck_assert_double_eq(number_at(trial_of("s", 1), "attempt"), 2);

    api_post("/searches/s/cancel", NULL);
    ck_assert_int_eq(count_of(search_ended("s"), "cancelled"), 1);
    ck_assert_int_eq(trial_processes(scratch_path("home")), 0);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("slurm");
    tcase_add_test(test_case(suite, "restarts"),
                   a_search_completes_across_restarts_and_an_outside_cancel);
    tcase_add_test(test_case(suite, "preemption"),
                   preemption_costs_no_retry_and_a_refusal_gives_slurms_reason);
    return suite;
}
