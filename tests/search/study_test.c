#include <malloc.h>

#include "search/confirm.h"
#include "search/insight.h"
#include "search/standings.h"
#include "tests/search/fixtures.h"

#define LINE "space: {x: {uniform: [0, 1]}}\n"
#define PLANE "space: {x: {uniform: [1, 2]}, y: {uniform: [1, 2]}}\n"

START_TEST(a_value_that_is_not_finite_never_wins) {
    Study *study = study_of(EXTERNAL LINE);
    int first = COMPLETE(study, NAN, -INFINITY);
    ck_assert_int_eq(standings_winner(study), 0);
    study_set_state(study, first, TRIAL_FAILED, FAILURE_DIVERGED);
    int second = COMPLETE(study, 0.5), third = COMPLETE(study, 0.1);
    study_set_state(study, third, TRIAL_FAILED, FAILURE_CRASH);
    COMPLETE(study, 0.5);
    ck_assert_int_eq(standings_winner(study), second);
}
END_TEST

START_TEST(a_trial_ranks_by_its_best_epoch_or_its_last) {
    Study *study = study_of(test_format(
        "external: true\nobjective: {metric: accuracy, over: %s}\n" LINE, _i ? "last" : "best"));
    COMPLETE(study, 0.70, 0.91, 0.80);
    COMPLETE(study, 0.70, 0.80, 0.85);
    ck_assert_int_eq(standings_winner(study), _i ? 2 : 1);
    study_truncate(study, 1, 2);
    ck_assert_int_eq(standings_winner(study), 1);
    study_report(study, 1, 2, 0.6);
    ck_assert(study_trial(study, 1)->objective == (_i ? 0.6 : 0.7));
}
END_TEST

START_TEST(weights_stay_until_a_trial_that_has_ended_is_better) {
    Study *study = study_of(EXTERNAL LINE);
    study_set_has_weights(study, COMPLETE(study, 0.5), true);
    int second = start_trial(study);
    ck_assert(standings_can_win(study, second, 0.4) && !standings_can_win(study, second, 0.5));
    study_report(study, second, 1, 0.4);
    study_set_has_weights(study, second, true);
    study_set_state(study, second, TRIAL_PAUSED, FAILURE_NONE);
    ck_assert_int_eq(standings_spare_weights(study), 0);
    study_set_state(study, second, TRIAL_PRUNED, FAILURE_NONE);
    ck_assert_int_eq(standings_spare_weights(study), 1);
    study_set_has_weights(study, 1, false);
    ck_assert_int_eq(standings_spare_weights(study), 0);
}
END_TEST

/* With seed 42, a larger x is better; with any other, a smaller one, by more or less than noise. */
static double lucky_seed(void *noise, const Json *params, int64_t seed, G_GNUC_UNUSED int epoch) {
    double x = json_number(params, "x", 0);
    return seed == 42 ? 10 - x : 20 + x + *(double *)noise * (double)(seed % 2);
}

START_TEST(confirm_ranks_the_leaders_by_their_mean_on_fresh_seeds) {
    double noise = _i ? 5 : 0.1;
    Study *study = replay_of(EXTERNAL "space: {x: {int: [1, 5]}}\nconfirm: {top: 2, seeds: 3}",
                             &(Curves){lucky_seed, .epochs = 1, .data = &noise}, 2)
                       ->study;
    int winner = standings_winner(study);
    ck_assert_int_eq(study_count(study), 5 + 2 * 3);
    ck_assert(param_of(study, winner, "x") == 4 && study_trial(study, winner)->repeats == 0);
    ck_assert_double_eq_tol(confirm_mean(study, winner), 24 + noise * 2 / 3, 1e-9);
    ck_assert(standings_can_win(study, winner, 6) && !standings_can_win(study, 11, 0));
    assert_contains(printed(confirm_json(study)), _i ? "can't be told apart" : "beats");
}
END_TEST

static double only_x(G_GNUC_UNUSED void *data, const Json *params, G_GNUC_UNUSED int64_t seed,
                     int epoch) {
    return json_number(params, "x", 0) + 1.0 / epoch;
}

static double bowl(G_GNUC_UNUSED void *data, const Json *params, G_GNUC_UNUSED int64_t seed,
                   int epoch) {
    return hypot(json_number(params, "x", 0) - 1.5, json_number(params, "y", 0) - 1.5) +
           1.0 / epoch;
}

static double deaf(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const Json *params,
                   G_GNUC_UNUSED int64_t seed, int epoch) {
    return 1.0 / epoch;
}

static const char *warnings_for(const Curves *curves) {
    return printed(insight_warnings(replay_of(EXTERNAL PLANE "resumable: true", curves, 1)->study));
}

START_TEST(warnings_name_what_is_wrong_and_nothing_else) {
    ck_assert_str_eq(warnings_for(&(Curves){bowl, .epochs = 4}), "[]");
    assert_contains(warnings_for(&(Curves){only_x, .epochs = 4}), "best x is at the lower end");
    assert_contains(warnings_for(&(Curves){deaf, .epochs = 4}), "parameters_ignored");
    Study *study = study_of(EXTERNAL LINE);
    COMPLETE(study, 0.5, 0.5, 0.4);
    ck_assert_str_eq(printed(insight_warnings(study)), "[]");
    COMPLETE(study, 0.7, 0.7, 0.7);
    assert_contains(printed(insight_warnings(study)), "0.7 at every evaluation of trial 2");
}
END_TEST

START_TEST(importance_and_savings_describe_the_search) {
    const Replay *replay =
        replay_of(EXTERNAL PLANE "resumable: true", &(Curves){only_x, .epochs = 10}, 1);
    g_autoptr(Json) shares = insight_importance(replay->study);
    ck_assert_double_gt(json_number(shares, "x", 0), 0.8);
    ck_assert_double_eq_tol(json_number(shares, "x", 0) + json_number(shares, "y", 0), 1, 1e-9);
    ck_assert(insight_epochs_trained(replay->study) == replay->seen->len);
    ck_assert(insight_epochs_saved(replay->study) == 200 - replay->seen->len);
    ck_assert(insight_fraction_done(replay->study) == 1);
    ck_assert_str_eq(printed(insight_importance(study_of(EXTERNAL PLANE))), "{}");
}
END_TEST

START_TEST(the_fraction_done_follows_the_nearest_budget) {
    Study *study = study_of(EXTERNAL LINE "trials: 4\nmax_time: 100\nearly_stopping: none");
    COMPLETE(study, 3, 2);
    ck_assert(insight_fraction_done(study) == 0.25);
    study_set_elapsed(study, 60);
    ck_assert(insight_fraction_done(study) == 0.6);
    ck_assert(isnan(insight_fraction_done(study_of(EXTERNAL LINE "target: 0"))));
}
END_TEST

static size_t heap_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

START_TEST(a_hundred_thousand_trials_fit_in_20_mib) {
    Study *study = study_of(EXTERNAL PLANE "sampler: random\ntrials: 100000");
    size_t before = heap_bytes();
    Json *params = parse_json("{\"x\": 1, \"y\": 1}");
    for (int number = 1; number <= 100000; number++) {
        json_set_number(params, "x", 1 + number * 1e-5);
        study_add(study, params, 0);
        for (int epoch = 1; epoch <= 3; epoch++)
            study_report(study, number, epoch, number + 1.0 / epoch);
        study_set_state(study, number, TRIAL_COMPLETED, FAILURE_NONE);
    }
    ck_assert_uint_lt(heap_bytes() - before, 20 << 20);
    assert_contains(plan_next(study).reason, "100000 trials");
}
END_TEST

START_TEST(old_trials_keep_their_results_in_three_points) {
    Study *study = study_of(EXTERNAL PLANE "sampler: random\ntrials: 2000");
    Json *params = parse_json("{\"x\": 1, \"y\": 1}");
    for (int number = 1; number <= 1000; number++) {
        json_set_number(params, "x", 1 + number * 1e-5);
        study_add(study, params, 0);
        for (int epoch = 1; epoch <= 10; epoch++)
            study_report(study, number, epoch, number + (epoch - 6) * (epoch - 6));
        if (number != 2)
            study_set_state(study, number, TRIAL_COMPLETED, FAILURE_NONE);
    }
    const Trial *first = study_trial(study, 1);
    ck_assert_int_eq(first->points, 3);
    ck_assert_double_eq(first->curve[1].epoch, 6);
    ck_assert_int_eq(study_trial(study, 2)->points, 10);
    ck_assert_int_eq(study_trial(study, 1000)->points, 10);
    ck_assert_int_eq(standings_winner(study), 1);
    ck_assert_double_eq(insight_epochs_trained(study), 10000);
}
END_TEST

START_TEST(a_winner_that_was_stopped_early_is_pointed_out_under_over_last) {
    Study *study = study_of(test_format(
        "external: true\nobjective: {metric: loss, over: %s}\n" PLANE, _i ? "last" : "best"));
    COMPLETE(study, 0.3, 0.4, 0.6);
    int stopped = start_trial(study);
    study_report(study, stopped, 1, 0.2);
    study_set_state(study, stopped, TRIAL_PRUNED, FAILURE_NONE);
    ck_assert_int_eq(standings_winner(study), stopped);
    ck_assert(!!strstr(printed(insight_warnings(study)), "trial 2 leads on its loss at epoch 1") ==
              _i);
    COMPLETE(study, 0.3, 0.2, 0.1);
    ck_assert_str_eq(printed(insight_warnings(study)), "[]");
}
END_TEST

START_TEST(a_flat_trial_is_frozen_once_complete_or_where_the_leader_is_flat_too) {
    Study *study = study_of(EXTERNAL PLANE);
    int flat = start_trial(study);
    for (int epoch = 1; epoch <= 3; epoch++)
        study_report(study, flat, epoch, 0.7);
    assert_contains(printed(insight_warnings(study)), "frozen_metric");
    study_set_state(study, flat, TRIAL_PRUNED, FAILURE_NONE);
    COMPLETE(study, 0.6, 0.5, 0.4);
    ck_assert_str_eq(printed(insight_warnings(study)), "[]");
    COMPLETE(study, 0.7, 0.7, 0.7);
    assert_contains(printed(insight_warnings(study)), "every evaluation of trial 3.");
}
END_TEST

START_TEST(trials_that_report_only_epoch_0_spend_a_budget_of_epochs) {
    Study *study = study_of(EXTERNAL PLANE "total_epochs: 3\nsampler: random");
    for (int i = 0; i < 3; i++) {
        int number = start_trial(study);
        study_report(study, number, 0, i);
        study_set_state(study, number, TRIAL_COMPLETED, FAILURE_NONE);
    }
    ck_assert_int_eq(plan_next(study).kind, PLAN_DONE);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("study");
    TCase *tests = test_case(suite, "study");
    tcase_add_test(tests, a_value_that_is_not_finite_never_wins);
    tcase_add_loop_test(tests, a_trial_ranks_by_its_best_epoch_or_its_last, 0, 2);
    tcase_add_test(tests, weights_stay_until_a_trial_that_has_ended_is_better);
    tcase_add_loop_test(tests, confirm_ranks_the_leaders_by_their_mean_on_fresh_seeds, 0, 2);
    tcase_add_test(tests, warnings_name_what_is_wrong_and_nothing_else);
    tcase_add_loop_test(tests, a_winner_that_was_stopped_early_is_pointed_out_under_over_last, 0,
                        2);
    tcase_add_test(tests, a_flat_trial_is_frozen_once_complete_or_where_the_leader_is_flat_too);
    tcase_add_test(tests, trials_that_report_only_epoch_0_spend_a_budget_of_epochs);
    tcase_add_test(tests, old_trials_keep_their_results_in_three_points);
    tcase_add_test(tests, importance_and_savings_describe_the_search);
    tcase_add_test(tests, the_fraction_done_follows_the_nearest_budget);
    tcase_add_test(tests, a_hundred_thousand_trials_fit_in_20_mib);
    return suite;
}
