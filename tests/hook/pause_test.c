/* Against the mock daemon, which can pause a trial at an exact epoch. */
#include "tests/hook/searches.h"
#include "tests/runner/mock_daemon.h"

static const char *const ENVIRONMENTS[] = {"python", "python-4x"};

static void run_attempt(MockDaemon *mock, int attempt, double from_epoch) {
    run_job("python resumable.py && echo the shell went on",
            test_format("{\"attempt\": %d, \"from_epoch\": %g, \"objective\": {\"metric\": "
                        "\"eval_loss\", \"over\": \"last\"}, \"env\": {\"FTHPO_SEED\": \"7\"}}",
                        attempt, from_epoch));
    assert_lacks(json_text(mock_calls(mock, "finish")), "failure");
}

static const char *outcome(MockDaemon *mock) {
    return test_format("%s\n%s\n%s", mock_curve(mock, "eval_loss"), mock_curve(mock, "train_loss"),
                       run_ok("cksum trial/model/model.safetensors"));
}

START_TEST(a_paused_trial_ends_as_an_unbroken_one) {
    if (!use_python(ENVIRONMENTS[_i]))
        return;
    MockDaemon *unbroken = mock_start();
    run_attempt(unbroken, 1, 0);
    const char *expected = outcome(unbroken);
    assert_contains(expected, " 3=");
    assert_lacks(expected, " 3.5=");
    mock_stop(unbroken);
    run_ok("rm -r trial");

    MockDaemon *mock = mock_start();
    mock_answer(mock, 1, 200, "{\"action\": \"pause\"}", 1);
    mock_answer(mock, 1.5, 200, "{\"action\": \"pause\"}", 1);
    run_attempt(mock, 1, 0);
    run_attempt(mock, 2, 1);
    assert_contains(json_text(mock_calls(mock, "notes")), "\"checkpoint_epoch\":1.5");
    ck_assert_str_eq(run_ok("ls trial/checkpoint"), "epoch-1.5\n");
    assert_lacks(read_text("trial/log"), "the tail ran");
    assert_lacks(read_text("trial/log"), "the shell went on");
    run_attempt(mock, 3, 1.5);
    ck_assert_str_eq(outcome(mock), expected);
    assert_contains(read_text("trial/log"), "the tail ran\nthe shell went on");
    JSON_EACH (report, mock_calls(mock, "reports"))
        ck_assert_int_eq(json_bool(report, "resumable", false), report->next != NULL);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("pause");
    tcase_add_loop_test(test_case(suite, "pause"), a_paused_trial_ends_as_an_unbroken_one, 0,
                        G_N_ELEMENTS(ENVIRONMENTS));
    return suite;
}
