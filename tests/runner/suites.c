#include "tests/runner/suites.h"

#include <stdlib.h>
GPid start_runner(const char *mode) {
    const char *argv[] = {build_path("fthpo-runner"), mode, "trial/job.json", NULL};
    GPid pid = 0;
    ck_assert(g_spawn_async(NULL, (char **)argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &pid,
                            NULL));
    return pid;
}

pid_t await_pid_file(const char *path) {
    wait_until(exists(path) && strchr(read_text(path), '\n'));
    return (pid_t)strtol(read_text(path), NULL, 10);
}

bool process_lives(pid_t pid) {
    g_autofree char *status = NULL;
    return g_file_get_contents(test_format("/proc/%d/stat", pid), &status, NULL, NULL) &&
           !strstr(status, ") Z ");
}

Suite *test_suite(void) {
    Suite *suite = suite_create("runner");
    add_report_tests(suite);
    add_process_tests(suite);
    add_failure_tests(suite);
    add_delivery_tests(suite);
    add_rerun_tests(suite);
    return suite;
}
