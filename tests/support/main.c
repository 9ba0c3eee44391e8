#include <stdio.h>
#include <sys/prctl.h>

#include "common/files.h"
#include "tests/support/processes.h"
#include "tests/support/support.h"

int main(void) {
    g_autofree char *root = g_dir_make_tmp("fthpo-test-XXXXXX", NULL);
    g_setenv("FTHPO_TEST_ROOT", root, true);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    SRunner *runner = srunner_create(test_suite());
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    end_descendants();
    Error error;
    if (failed > 0)
        fprintf(stderr, "The tests' files are kept in %s\n", root);
    else if (!path_remove(root, &error))
        fprintf(stderr, "%s\n", error.message);
    return failed > 0;
}
