/* Against the mock daemon, which can pause or stop a trial at an exact epoch. */
#include "tests/hook/searches.h"
#include "tests/runner/mock_daemon.h"

typedef struct {
    const char *environment, *command;
    double pauses[3]; /* epochs, ending in 0 */
} Setting;

static const Setting SETTINGS[] = {
    {"python", "python resumable.py", {1, 1.5}},
    {"python-4x", "python resumable.py", {1, 1.5}},
    {"python-4x",
     "python -m torch.distributed.run --nproc_per_node 2 resumable.py own_sampler",
     {1.5}},
};

static void run_attempt(MockDaemon *mock, const Setting *setting, int attempt, double from_epoch) {
    run_job(test_format("%s && echo the shell went on", setting->command),
            test_format("{\"attempt\": %d, \"from_epoch\": %g, \"objective\": {\"metric\": "
                        "\"eval_loss\", \"over\": \"last\"}, \"env\": {\"FTHPO_SEED\": \"7\"}}",
                        attempt, from_epoch));
    assert_lacks(json_text(mock_calls(mock, "finish")), "failure");
}

static const char *outcome(MockDaemon *mock) {
    return test_format("%s\n%s\n%s", mock_curve(mock, "eval_loss"), mock_curve(mock, "train_loss"),
                       run_ok("cksum trial/model/model.safetensors"));
}

static const char *run_unbroken(const Setting *setting) {
    MockDaemon *mock = mock_start();
    run_attempt(mock, setting, 1, 0);
    const char *result = outcome(mock);
    assert_contains(result, " 3=");
    assert_lacks(result, " 3.5=");
    mock_stop(mock);
    run_ok("rm -r trial");
    return result;
}

static void assert_paused_at(MockDaemon *mock, double epoch) {
    assert_contains(json_text(mock_calls(mock, "notes")),
                    test_format("\"checkpoint_epoch\":%g,", epoch));
    ck_assert_str_eq(run_ok("ls trial/checkpoint"), test_format("epoch-%.1f\n", epoch));
    assert_lacks(read_text("trial/log"), "the tail ran");
    assert_lacks(read_text("trial/log"), "the shell went on");
}

START_TEST(a_paused_trial_ends_as_an_unbroken_one) {
    const Setting *setting = &SETTINGS[_i];
    if (!use_python(setting->environment))
        return;
    const char *expected = run_unbroken(setting);
    MockDaemon *mock = mock_start();
    int attempt = 1;
    double from_epoch = 0;
    for (const double *pause = setting->pauses; *pause > 0; from_epoch = *pause++) {
        mock_answer(mock, *pause, 200, "{\"action\": \"pause\"}", 1);
        run_attempt(mock, setting, attempt++, from_epoch);
        assert_paused_at(mock, *pause);
    }
    run_attempt(mock, setting, attempt, from_epoch);
    ck_assert_str_eq(outcome(mock), expected);
    assert_contains(read_text("trial/log"), "the tail ran");
    JSON_EACH (report, mock_calls(mock, "reports"))
        ck_assert_int_eq(json_bool(report, "resumable", false), report->next != NULL);
}
END_TEST

START_TEST(a_stopped_lightning_trial_keeps_its_weights_and_goes_no_further) {
    if (!use_python("python"))
        return;
    MockDaemon *mock = mock_start();
    mock_answer(mock, 2, 200, "{\"action\": \"stop\"}", 1);
    run_job("python lit.py optimizer.rate=0.1 && touch went-on",
            "{\"objective\": {\"metric\": \"val_loss\"}}");
    ck_assert_ptr_null(mock_failure(mock));
    const Json *reports = mock_calls(mock, "reports");
    ck_assert_int_eq(cJSON_GetArraySize(reports), 2);
    ck_assert_double_eq(number_at(reports, "1.epoch"), 2);
    assert_lacks(json_text(reports), "resumable");
    ck_assert(exists("trial/model/model.ckpt"));
    ck_assert(!exists("trial/output/last.ckpt") && !exists("went-on"));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("pause");
    tcase_add_loop_test(test_case(suite, "one"), a_paused_trial_ends_as_an_unbroken_one, 0, 2);
    tcase_add_loop_test(test_case(suite, "ranks"), a_paused_trial_ends_as_an_unbroken_one, 2, 3);
    tcase_add_test(test_case(suite, "lightning"),
                   a_stopped_lightning_trial_keeps_its_weights_and_goes_no_further);
    return suite;
}
