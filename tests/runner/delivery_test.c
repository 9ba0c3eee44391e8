#include <sysexits.h>

#include "tests/runner/suites.h"

static const char THREE_REPORTS[] = "for n in 1 2 3; do echo fthpo: loss=$n; done";

START_TEST(a_busy_daemon_gets_the_report_again_in_order) {
    MockDaemon *mock = mock_start();
    mock_answer(mock, 2, 503, "{\"error\": {\"message\": \"the disk is full\"}}", 2);
    run_job(THREE_REPORTS, NULL);
    ck_assert_str_eq(mock_curve(mock, "loss"), "1=1 2=2 2=2 2=2 3=3");
    assert_contains(read_text("trial/log"), "the disk is full");
    assert_no_failure(mock);
}
END_TEST

START_TEST(a_refused_report_becomes_a_warning) {
    MockDaemon *mock = mock_start();
    mock_answer(mock, 2, 400, "{\"error\": {\"message\": \"too many metrics\"}}", 1);
    run_job(THREE_REPORTS, NULL);
    ck_assert_str_eq(mock_curve(mock, "loss"), "1=1 2=2 3=3");
    assert_contains(json_text(mock_calls(mock, "notes")), "too many metrics");
}
END_TEST

START_TEST(a_stale_attempt_ends_without_another_word) {
    MockDaemon *mock = mock_start();
    mock_answer(mock, 1, 409, "{}", 1);
    run_job(test_format("%s; sleep 600", THREE_REPORTS), NULL);
    ck_assert_str_eq(mock_curve(mock, "loss"), "1=1");
    ck_assert_ptr_null(json_first(mock_calls(mock, "finish")));
}
END_TEST

START_TEST(the_next_daemon_gets_what_the_last_one_missed) {
    MockDaemon *first = mock_start();
    write_job("echo fthpo: loss=1; until test -e go; do sleep 0.01; done; echo fthpo: loss=2;"
              "until test -e end; do sleep 0.01; done",
              NULL);
    GPid runner = start_runner("run");
    wait_until(json_first(mock_calls(first, "reports")));
    mock_stop(first);
    write_text("go", "");
    wait_until(strstr(read_text("trial/spool-1"), "\"loss\":2"));
    MockDaemon *second = mock_start();
    wait_until(g_str_has_suffix(mock_curve(second, "loss"), "2=2"));
    write_text("end", "");
    ck_assert_int_eq(exit_status_of(runner), 0);
    assert_no_failure(second);
}
END_TEST

START_TEST(recover_delivers_a_trial_that_ended_with_no_daemon) {
    MockDaemon *stranger = mock_start();
    mock_release_lock(stranger);
    write_job(test_format("%s; exit 7", THREE_REPORTS), NULL);
    ck_assert_int_eq(exit_status_of(start_runner("run")), EX_TEMPFAIL);
    ck_assert_ptr_null(json_first(mock_calls(stranger, "reports")));
    MockDaemon *mock = mock_start();
    run_ok("fthpo-runner recover trial/job.json");
    ck_assert_str_eq(mock_curve(mock, "loss"), "1=1 2=2 3=3");
    assert_contains(json_string(mock_failure(mock), "message", ""), "status 7");
}
END_TEST

START_TEST(recover_repeats_a_delivered_finish_after_the_spool_was_emptied) {
    MockDaemon *mock = mock_start();
    run_job("for n in 1 2 3 4 5; do printf 'fthpo: %060000d=1\\n' 0; done; exit 7", NULL);
    ck_assert_int_lt(strlen(read_text("trial/spool-1")), 100000);
    run_ok("fthpo-runner recover trial/job.json");
    const Json *first = json_first(mock_calls(mock, "finish"));
    ck_assert(cJSON_Compare(first, first->next, true));
}
END_TEST

START_TEST(recover_passes_over_a_torn_entry) {
    run_ok("mkdir trial");
    write_text("trial/spool-1", "\n{\"call\":\"reports\",\"body\":{\"epoch\":1,\"metrics\":"
                                "{\"loss\":1}}}\n{\"call\":\"finish\",\"bo");
    MockDaemon *mock = mock_start();
    write_job("true", NULL);
    run_ok("fthpo-runner recover trial/job.json");
    ck_assert_str_eq(mock_curve(mock, "loss"), "1=1");
    ck_assert_str_eq(json_string(mock_failure(mock), "kind", ""), "lost");
}
END_TEST

void add_delivery_tests(Suite *suite) {
    TCase *tests = test_case(suite, "delivery");
    tcase_add_test(tests, a_busy_daemon_gets_the_report_again_in_order);
    tcase_add_test(tests, a_refused_report_becomes_a_warning);
    tcase_add_test(tests, a_stale_attempt_ends_without_another_word);
    tcase_add_test(tests, the_next_daemon_gets_what_the_last_one_missed);
    tcase_add_test(tests, recover_delivers_a_trial_that_ended_with_no_daemon);
    tcase_add_test(tests, recover_repeats_a_delivered_finish_after_the_spool_was_emptied);
    tcase_add_test(tests, recover_passes_over_a_torn_entry);
}
