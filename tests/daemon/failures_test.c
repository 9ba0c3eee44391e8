/* Every failure has its reason, and a search that can't succeed stops early. */
#include "tests/daemon/trials.h"

/* A script that prints what Python would for an exception with this last line. */
static const char *raises(const char *line) {
    return test_format(
        "printf 'Traceback (most recent call last):\\n  File \"train.py\", line 9, in metric\\n"
        "    f(x)\\n%%s\\n' \"%s\" >&2; exit 1",
        line);
}

START_TEST(three_equal_failures_stop_a_search_and_show_once) {
    write_text("train.sh", raises("TypeError: bad operand $1"));
    write_text("s.yaml",
               "objective: eval_loss\nparallel: 2\ncommand: sh train.sh {{lr}}\n"
               "space: {lr: {loguniform: [1e-6, 1e-4]}, batch: {choice: [16, 32, 64, 128]}}");
    Ran ran = run_shell("fthpo run s.yaml");
    ck_assert_int_eq(ran.status, 1);
    assert_contains(ran.out, "Traceback");
    assert_lacks(strstr(ran.out, "Traceback") + 1, "Traceback");
    Json *search = search_ended("s");
    ck_assert_int_eq(count_of(search, "failed"), 3);
    ck_assert_double_eq(number_at(search, "failures.0.count"), 3);

    write_text("train.sh", "echo fthpo: eval_loss=$1");
    api_post("/searches/s/resume", NULL);
    ck_assert_str_eq(text_at(search_ended("s"), "state"), "completed");
}
END_TEST

START_TEST(a_script_that_fails_after_training_is_stopped_at_the_third) {
    daemon_start("");
    const char *script = "echo fthpo: epoch=1 loss=$n; echo fthpo: epoch=2 loss=0; [ $n = %d ]";
    submit_script("always", 12, "parallel: 1", test_format(script, 0));
    Json *search = search_ended("always");
    assert_contains(text_at(search, "message"), "none got further");
    ck_assert_int_eq(count_of(search, "failed"), 3);
    submit_script("mostly", 12, "parallel: 1", test_format(script, 2));
    ck_assert_int_eq(count_of(search_ended("mostly"), "failed"), 11);
}
END_TEST

START_TEST(one_bad_choice_does_not_end_a_good_search) {
    daemon_start("");
    write_text("train.sh", test_format("[ $1 = good ] && echo fthpo: loss=1 && exit\n%s",
                                       raises("KeyError: $1")));
    submit("name: s\nparallel: 1\nsampler: grid\nobjective: loss\ncommand: sh train.sh {{kind}}\n"
           "space: {kind: {choice: [bad, good]}, n: {int: [1, 5]}}\n"
           "start_from: [{kind: bad, n: 1}, {kind: bad, n: 2}, {kind: bad, n: 3}]");
    Json *search = search_ended("s");
    ck_assert_str_eq(text_at(search, "state"), "completed");
    ck_assert_int_eq(count_of(search, "completed"), 5);
}
END_TEST

START_TEST(a_batch_that_runs_out_of_memory_is_soon_left_alone) {
    daemon_start("");
    write_text(
        "train.sh",
        test_format("[ $1 != 128 ] && echo fthpo: loss=$2 && exit\n%s",
                    raises("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB")));
    submit(
        "name: s\ntrials: 30\nparallel: 1\nobjective: loss\ncommand: sh train.sh {{batch}} {{x}}\n"
        "space: {batch: {choice: [16, 128]}, x: {uniform: [0, 1]}}");
    Json *search = search_ended("s");
    ck_assert_str_eq(text_at(search, "state"), "completed");
    ck_assert_str_eq(text_at(search, "failures.0.kind"), "out_of_memory");
    assert_contains(text_at(search, "failures.0.advice"), "batch size");
    ck_assert_int_le(count_of(search, "failed"), 5);
}
END_TEST

START_TEST(divergence_stops_a_search_only_after_ten) {
    daemon_start("");
    submit_script("s", 30, "parallel: 1", "echo fthpo: epoch=1 loss=inf; sleep 600");
    Json *search = search_ended("s");
    ck_assert_str_eq(text_at(search, "state"), "failed");
    ck_assert_double_eq(number_at(search, "failures.0.count"), 10);
}
END_TEST

START_TEST(a_misnamed_objective_lists_what_was_reported) {
    daemon_start("");
    submit("name: s\nobjective: accuracy\nmax_time: 10h\nspace: {x: {uniform: [0, 1]}}\n"
           "command: 'echo fthpo: epoch=1 eval_loss=1 eval_accuracy={{x}}'");
    ck_assert_str_eq(text_at(search_ended("s"), "state"), "failed");
    Json *first = trial_of("s", 1);
    ck_assert_str_eq(text_at(first, "failure.kind"), "no_metric");
    assert_contains(text_at(first, "failure.message"), "eval_loss, eval_accuracy");
    assert_contains(text_at(first, "failure.message"), "such as eval_accuracy");
}
END_TEST

START_TEST(a_crash_or_a_hang_harms_no_other_trial) {
    daemon_start("");
    submit_script("crash", 3, "", "[ $n = 2 ] && kill -SEGV $$; echo fthpo: loss=$n");
    submit_script("hang", 1, "timeout: 1s", "sleep 600");
    Json *crash = search_ended("crash");
    ck_assert_int_eq(count_of(crash, "completed"), 2);
    ck_assert_str_eq(text_at(crash, "failures.0.kind"), "crash");
    ck_assert_str_eq(text_at(search_ended("hang"), "failures.0.kind"), "timeout");
}
END_TEST

static const char *const advised[][2] = {
    {"RuntimeError: Expected all tensors to be on the same device, but found cuda:0 and cpu",
     "two devices"},
    {"RuntimeError: CUDA error: device-side assert triggered", "out of range"},
    {"ModuleNotFoundError: No module named 'peft'", "Install that module"},
    {"ValueError: Some specified arguments are not used by the HfArgumentParser",
     "doesn't take that flag"},
    {"OSError: [Errno 28] No space left on device", "disk is full"},
};

START_TEST(common_causes_get_advice) {
    daemon_start("");
    submit_script("s", 1, "retries: 0", raises(advised[_i][0]));
    assert_contains(text_at(search_ended("s"), "failures.0.advice"), advised[_i][1]);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("failures");
    TCase *tests = test_case(suite, "failures");
    tcase_add_test(tests, three_equal_failures_stop_a_search_and_show_once);
    tcase_add_test(tests, a_script_that_fails_after_training_is_stopped_at_the_third);
    tcase_add_test(tests, one_bad_choice_does_not_end_a_good_search);
    tcase_add_test(tests, a_batch_that_runs_out_of_memory_is_soon_left_alone);
    tcase_add_test(tests, divergence_stops_a_search_only_after_ten);
    tcase_add_test(tests, a_misnamed_objective_lists_what_was_reported);
    tcase_add_test(tests, a_crash_or_a_hang_harms_no_other_trial);
    tcase_add_loop_test(tests, common_causes_get_advice, 0, G_N_ELEMENTS(advised));
    return suite;
}
