/* Mistakes that have cost people whole searches elsewhere, and what fthpo says of each. */
#include "tests/hook/searches.h"

static const Json *first_failure(void) {
    return at(search_json(), "failures.0");
}

START_TEST(a_broken_metric_stops_the_search_and_is_shown_once) {
    if (!use_python("python"))
        return;
    const char *shown = run_spec("command: python broken_metric.py {{trainer}}\n"
                                 "objective: eval_accuracy\n"
                                 "space: {learning_rate: {loguniform: [1e-6, 1e-4]}}\n",
                                 1);
    ck_assert_int_eq(occurrences(shown, "During handling of the above exception"), 1);
    ck_assert_str_eq(json_text(json_get(search_json(), "counts")), "{\"failed\":3}");
    const Json *failure = first_failure();
    ck_assert_int_eq(json_int(failure, "count", 0), 3);
    ck_assert(g_str_has_prefix(text_at(failure, "message"), "TypeError: float()"));
    assert_contains(text_at(failure, "traceback"), "KeyError: 'accuracy'");
    assert_lacks(text_at(failure, "traceback"), "patching.py");
}
END_TEST

START_TEST(a_frozen_metric_is_reported) {
    if (!use_python("python"))
        return;
    run_spec("command: python markup.py\n"
             "objective: eval_accuracy\nearly_stopping: none\n"
             "space: {stale: {choice: [true, false]}}\n",
             0);
    const Json *search = search_json(), *best = json_get(search, "best");
    assert_contains(json_text(json_get(search, "warnings")), "frozen_metric");
    ck_assert_str_eq(json_text(json_get(best, "params")), "{\"stale\":false}");
    ck_assert_double_gt(json_number(best, "objective", 0), 0.9);
}
END_TEST

START_TEST(tensors_on_two_devices_are_explained) {
    if (!use_python("python"))
        return;
    run_spec("command: python two_devices.py {{trainer}}\nobjective: eval_loss\n"
             "space: {learning_rate: {choice: [0.01]}}\n",
             1);
    assert_contains(text_at(first_failure(), "traceback"), "LABEL_WEIGHTS");
    assert_contains(text_at(first_failure(), "advice"), "device");
}
END_TEST

START_TEST(steps_that_loss_scaling_skips_are_not_divergence) {
    if (!use_python("python"))
        return;
    run_spec("command: python scaled.py {{trainer}}\nobjective: eval_loss\n"
             "space: {learning_rate: {choice: [0.01]}}\n",
             1);
    assert_contains(trial_log(1), "skipped steps:");
    assert_lacks(trial_log(1), "skipped steps: 0");
    ck_assert_str_eq(trial_epochs(1), "1");
    ck_assert_str_eq(text_at(first_failure(), "kind"), "diverged");
}
END_TEST

START_TEST(a_command_that_drops_the_hook_is_told_so) {
    if (!use_python("python"))
        return;
    write_text("silent.py", "");
    run_spec("command: PYTHONPATH=. python silent.py\nobjective: eval_loss\n"
             "space: {rate: {choice: [1]}}\n",
             1);
    ck_assert_str_eq(text_at(first_failure(), "kind"), "no_metric");
    assert_contains(json_text(first_failure()), "$PYTHONPATH");
    run_ok("fthpo rm s");
    run_spec("command: PYTHONPATH=.:$PYTHONPATH python silent.py\nobjective: eval_loss\n"
             "space: {rate: {choice: [1]}}\n",
             1);
    assert_lacks(json_text(first_failure()), "PYTHONPATH");
}
END_TEST

START_TEST(other_python_programs_are_left_alone) {
    if (!use_python("python"))
        return;
    run_ok("mkdir own && echo 'print(\"own sitecustomize\")' >own/sitecustomize.py");
    g_setenv("PYTHONPATH", scratch_path("own"), true);
    write_text("plain.py", "import sys\n"
                           "print([name for name in sys.modules if 'fthpo' in name])\n"
                           "print('fthpo: loss=1')\n");
    run_spec("command: python plain.py\nobjective: loss\nspace: {rate: {choice: [1]}}\n", 0);
    assert_contains(trial_log(1), "own sitecustomize\n['fthpo_hook.imports', 'fthpo_hook']\n");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("diagnosis");
    tcase_add_test(test_case(suite, "metric"), a_broken_metric_stops_the_search_and_is_shown_once);
    tcase_add_test(test_case(suite, "frozen"), a_frozen_metric_is_reported);
    tcase_add_test(test_case(suite, "devices"), tensors_on_two_devices_are_explained);
    tcase_add_test(test_case(suite, "scaling"), steps_that_loss_scaling_skips_are_not_divergence);
    TCase *loading = test_case(suite, "loading");
    tcase_add_test(loading, a_command_that_drops_the_hook_is_told_so);
    tcase_add_test(loading, other_python_programs_are_left_alone);
    return suite;
}
