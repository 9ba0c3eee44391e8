#include "tests/runner/suites.h"

/* The original was resumed, with next to none of its time left. */
static Ran rerun(const char *command, const char *state, const char *failure) {
    write_job(command, "{\"from_epoch\": 1, \"timeout_s\": 1e-6}");
    write_text("original.json",
               test_format("{\"state\": \"%s\", \"failure\": %s, \"facts\": {\"micro_batch\": 4}, "
                           "\"epochs\": [{\"epoch\": 1, \"metrics\": {\"loss\": 0.5, "
                           "\"eval_runtime\": 3}}, {\"epoch\": 2, \"metrics\": {\"loss\": 0.25}}]}",
                           state, failure));
    return run_shell("fthpo-runner rerun trial/job.json <original.json");
}

#define SAME "echo fthpo: loss=0.5 eval_runtime=9; echo fthpo: loss=0.25;"

static const struct {
    const char *command, *state, *failure;
    int status;
    const char *says;
} RERUNS[] = {
    {SAME, "completed", "null", 0, "all 2 values are equal"},
    {SAME "sleep 600", "pruned", "null", 0, "The metrics match"},
    {SAME "exit 3", "failed", "{\"kind\": \"exit\"}", 0, "The rerun failed (exit)"},
    {SAME "exit 3", "completed", "null", 1, "The rerun failed (exit)"},
    {SAME, "failed", "{\"kind\": \"crash\"}", 1, "and the rerun did not"},
    {"echo fthpo: loss=0.5", "completed", "null", 1, "missing"},
    {"echo fthpo: loss=0.5; echo fthpo: loss=0.25000001", "completed", "null", 1, "1 of 2"},
};

START_TEST(the_comparison_decides_the_status) {
    Ran ran = rerun(RERUNS[_i].command, RERUNS[_i].state, RERUNS[_i].failure);
    assert_contains(ran.out, RERUNS[_i].says);
    ck_assert_int_eq(ran.status, RERUNS[_i].status);
}
END_TEST

START_TEST(the_real_trial_folder_is_untouched) {
    run_ok("mkdir -p trial/model && touch trial/model/weights");
    Ran ran = rerun(test_format(SAME "touch '%s/a' \"$FTHPO_TRIAL_DIR/b\" && "
                                     "echo from $FTHPO_FROM_EPOCH by $FTHPO_MICRO_BATCH",
                                scratch_path("trial")),
                    "completed", "null");
    ck_assert_msg(ran.status == 0, "%s%s", ran.out, ran.err);
    assert_contains(ran.err, "from 0 by 4");
    ck_assert_str_eq(run_ok("find trial* -type f | sort"), "trial/job.json\ntrial/model/weights\n");
}
END_TEST

void add_rerun_tests(Suite *suite) {
    TCase *tests = test_case(suite, "rerun");
    tcase_add_loop_test(tests, the_comparison_decides_the_status, 0, G_N_ELEMENTS(RERUNS));
    tcase_add_test(tests, the_real_trial_folder_is_untouched);
}
