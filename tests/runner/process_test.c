#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include "tests/runner/suites.h"

static const char STRAYS[] = "sleep 600 & echo $! >plain; setsid sleep 600 & echo $! >detached;"
                             "(env -i setsid sleep 600 & echo $! >orphan);";

static void assert_strays_are_gone(void) {
    ck_assert(!process_lives(await_pid_file("plain")));
    ck_assert(!process_lives(await_pid_file("detached")));
    ck_assert(!process_lives(await_pid_file("orphan")));
}

static const struct {
    const char *rest, *overrides, *kind;
} ENDINGS[] = {
    {"true"},
    {"echo fthpo: loss=1; sleep 600; touch tail"},
    {"echo waiting; sleep 600", "{\"timeout_s\": 2}", "timeout"},
};

START_TEST(no_descendant_outlives_the_trial) {
    MockDaemon *mock = mock_start();
    mock_answer(mock, 1, 200, "{\"action\": \"stop\"}", 1);
    run_job(test_format("%s%s", STRAYS, ENDINGS[_i].rest), ENDINGS[_i].overrides);
    assert_strays_are_gone();
    ck_assert_pstr_eq(json_string(mock_failure(mock), "kind", NULL), ENDINGS[_i].kind);
    ck_assert(!exists("tail"));
}
END_TEST

START_TEST(sigterm_ends_even_a_deaf_tree_before_the_finish) {
    MockDaemon *mock = mock_start();
    write_job(test_format("trap '' TERM; %s sleep 600", STRAYS), NULL);
    GPid runner = start_runner("run");
    await_pid_file("orphan");
    kill(runner, SIGTERM);
    wait_until(json_first(mock_calls(mock, "finish")));
    assert_strays_are_gone();
    ck_assert_str_eq(json_string(mock_failure(mock), "kind", ""), "lost");
    ck_assert_int_eq(exit_status_of(runner), 0);
}
END_TEST

START_TEST(a_deleted_job_ends_its_trial) {
    MockDaemon *mock = mock_start();
    run_job(test_format("%s rm trial/job.json; sleep 600", STRAYS), NULL);
    assert_strays_are_gone();
    ck_assert_ptr_null(json_first(mock_calls(mock, "finish")));
}
END_TEST

START_TEST(recover_ends_what_a_killed_runner_left) {
    MockDaemon *mock = mock_start();
    write_job("setsid sleep 600 & echo $! >detached; env -i sleep 600 & echo $! >plain; wait",
              NULL);
    GPid runner = start_runner("run");
    pid_t plain = await_pid_file("plain");
    kill(runner, SIGKILL);
    exit_status_of(runner);
    run_ok("FTHPO_MARK=another sleep 600 >/dev/null 2>&1 & echo $! >bystander");
    ck_assert(process_lives(plain));
    run_ok("fthpo-runner recover trial/job.json");
    ck_assert(!process_lives(plain) && !process_lives(await_pid_file("detached")));
    ck_assert(process_lives(await_pid_file("bystander")));
    ck_assert_str_eq(json_string(mock_failure(mock), "kind", ""), "lost");
}
END_TEST

START_TEST(the_child_gets_the_submitters_environment_and_no_token) {
    MockDaemon *mock = mock_start();
    write_text("env.json", "{\"PATH\": \"/usr/bin:/bin\", \"HF_TOKEN\": \"hf_private\", "
                           "\"FTHPO_TOKEN\": \"owner-token\", \"OMP_NUM_THREADS\": \"64\", "
                           "\"MKL_NUM_THREADS\": \"1\", \"PYTHONPATH\": \"mine\"}");
    g_setenv("DAEMON_ONLY", "1", true);
    int core = sched_getcpu();
    run_job("env >seen; cat; grep Cpus_allowed_list /proc/self/status >>seen",
            test_format("{\"env_file\": \"env.json\", \"threads\": 2, \"cpus\": [%d]}", core));
    const char *seen = read_text("seen");
    assert_contains(seen, "HF_TOKEN=hf_private\n");
    assert_contains(seen, "OMP_NUM_THREADS=2\n");
    assert_contains(seen, "MKL_NUM_THREADS=1\n");
    assert_contains(seen, "/python:mine\n");
    assert_contains(seen, test_format("Cpus_allowed_list:\t%d\n", core));
    assert_lacks(seen, "DAEMON_ONLY");
    assert_lacks(seen, "owner-token");
    assert_lacks(seen, MOCK_TOKEN);
    ck_assert_str_eq(read_text("trial/log"), "");
    assert_no_failure(mock);
}
END_TEST

START_TEST(an_attempt_starts_once_and_starts_clean) {
    mock_start();
    run_ok("mkdir -p trial/model trial/checkpoint trial/output");
    run_job("echo ran >>runs; ls trial >listing; mkdir trial/model.new", NULL);
    run_ok("fthpo-runner run trial/job.json");
    ck_assert(!exists("trial/model.new"));
    ck_assert_str_eq(read_text("runs"), "ran\n");
    ck_assert_str_eq(read_text("listing"), "job.json\nlock\nlog\nspool-1\n");
}
END_TEST

START_TEST(a_save_that_is_killed_between_its_renames_loses_nothing) {
    mock_start();
    run_job("cd trial; mkdir model.old model.new checkpoint checkpoint.old;"
            "touch model.old/whole model.new/later checkpoint/whole; kill -KILL $$",
            NULL);
    ck_assert_str_eq(run_ok("cd trial; find model* checkpoint*"),
                     "model\nmodel/whole\ncheckpoint\ncheckpoint/whole\n");
}
END_TEST

START_TEST(the_fork_server_starts_runners_that_outlive_it) {
    MockDaemon *mock = mock_start();
    write_job("echo $PPID >parent; until test -e go; do sleep 0.01; done; echo fthpo: loss=1",
              NULL);
    const char *answers = run_ok("printf 'run trial/job.json\\nnonsense\\n' | "
                                 "fthpo-runner serve 2>/dev/null");
    pid_t runner = await_pid_file("parent");
    ck_assert(g_str_has_prefix(answers, test_format("%d\nerror ", runner)));
    ck_assert_int_eq(getsid(runner), runner);
    write_text("go", "");
    wait_until(!process_lives(runner));
    ck_assert_str_eq(mock_curve(mock, "loss"), "1=1");
    assert_no_failure(mock);
}
END_TEST

void add_process_tests(Suite *suite) {
    TCase *tests = test_case(suite, "processes");
    tcase_add_loop_test(tests, no_descendant_outlives_the_trial, 0, G_N_ELEMENTS(ENDINGS));
    tcase_add_test(tests, sigterm_ends_even_a_deaf_tree_before_the_finish);
    tcase_add_test(tests, a_deleted_job_ends_its_trial);
    tcase_add_test(tests, recover_ends_what_a_killed_runner_left);
    tcase_add_test(tests, the_child_gets_the_submitters_environment_and_no_token);
    tcase_add_test(tests, an_attempt_starts_once_and_starts_clean);
    tcase_add_test(tests, a_save_that_is_killed_between_its_renames_loses_nothing);
    tcase_add_test(tests, the_fork_server_starts_runners_that_outlive_it);
}
