#pragma once

#include "tests/runner/mock_daemon.h"

void add_report_tests(Suite *suite);
void add_process_tests(Suite *suite);
void add_failure_tests(Suite *suite);
void add_delivery_tests(Suite *suite);
void add_rerun_tests(Suite *suite);

/* Starts a runner for trial/job.json, and returns its pid. */
GPid start_runner(const char *mode);
/* Waits until the trial has written a whole line to the file, and returns the pid in it. */
pid_t await_pid_file(const char *path);
/* False for a zombie too. */
bool process_lives(pid_t pid);

#define assert_no_failure(mock)                                                                    \
    ck_assert_msg(!mock_failure(mock), "%.2500s", json_text(mock_calls(mock, "finish")))
