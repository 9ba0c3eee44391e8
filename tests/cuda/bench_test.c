/* A GPU is seldom at hand, so the benchmark is rehearsed on the CPU to keep it working. */
#include "tests/support/support.h"

START_TEST(a_rehearsal_times_every_side) {
    const char *python = test_python("python");
    if (!python)
        return;
    const char *table = run_ok(
        "OMP_NUM_THREADS=1 PYTHON='%s' '%s' --build '%s' --bench --rehearse --row deberta-long-32",
        python, source_path("scripts/gpu-check"), build_path("."));
    assert_contains(table, "A rehearsal on the CPU");
    assert_contains(table, "| deberta-long-32 | ");
    assert_lacks(table, "not measured");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("GPU benchmark");
    tcase_add_test(test_case(suite, "rehearsal"), a_rehearsal_times_every_side);
    return suite;
}
