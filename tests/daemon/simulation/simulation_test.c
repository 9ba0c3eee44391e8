/* FTHPO_SCHEDULES sets how many seeds run; every thousandth has 1,000 GPUs. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/daemon/simulation/simulation.h"
#include "tests/support/support.h"

START_TEST(the_invariants_hold_in_every_schedule) {
    const char *wanted = g_getenv("FTHPO_SCHEDULES");
    guint32 schedules = wanted ? (guint32)strtoul(wanted, NULL, 10) : 200;
    Coverage seen = {0};
    for (guint32 seed = 0; seed < schedules; seed++) {
        const char *violation =
            simulate(seed, seed % 1000 == 0 ? 1000 : (int)(seed % 5), BUG_NONE, &seen);
        ck_assert_msg(!violation, "seed %u: %s", seed, violation);
    }
    printf("%u schedules: %d attempts, %d resumed, %d daemon crashes, %d calls refused by a failed "
           "write, %d refused as stale\n",
           schedules, seen.attempts, seen.resumes, seen.crashes, seen.failed_commits,
           seen.stale_refusals);
    ck_assert(seen.crashes > 0 && seen.failed_commits > 0 && seen.stale_refusals > 0 &&
              seen.resumes > 0);
}
END_TEST

START_TEST(a_planted_bug_is_caught) {
    Coverage seen = {0};
    g_autofree char *violation = NULL;
    for (guint32 seed = 1; seed < 200 && !violation; seed++)
        violation = simulate(seed, 2, (PlantedBug)_i, &seen);
    ck_assert_ptr_nonnull(violation);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("simulation");
    TCase *tests = test_case(suite, "simulation");
    tcase_add_test(tests, the_invariants_hold_in_every_schedule);
    tcase_add_loop_test(tests, a_planted_bug_is_caught, BUG_NONE + 1, BUG_COUNT);
    return suite;
}
