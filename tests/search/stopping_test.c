#include "search/random.h"
#include "search/standings.h"
#include "tests/search/fixtures.h"

#define LINE "space: {x: {uniform: [0, 1]}}\n"
#define PAUSING "resumable: true\n"
#define SCRIPT "command: train\nobjective: loss\nepochs: 10\nsampler: random\n" LINE

static const char *const rules[] = {"auto", "asha", "median", "none"};

static double falling(G_GNUC_UNUSED void *data, const Json *params, G_GNUC_UNUSED int64_t seed,
                      int epoch) {
    return json_number(params, "x", 0) + 0.3 / epoch;
}

static const Curves ten_epochs = {falling, .epochs = 10};

static const Trial *winner_of(const Replay *replay) {
    return study_trial(replay->study, standings_winner(replay->study));
}

START_TEST(each_rule_saves_epochs_and_keeps_the_winner) {
    const char *text =
        test_format(EXTERNAL LINE "trials: 40\nsampler: random\nresumable: %s\nearly_stopping: ",
                    _i % 2 ? "true" : "false");
    const Replay *full = replay_of(test_format("%snone", text), &ten_epochs, 1);
    const Replay *cut = replay_of(test_format("%s%s", text, rules[_i / 2]), &ten_epochs, 1);
    ck_assert_int_eq(full->seen->len, 400);
    ck_assert_int_lt(cut->seen->len, 300);
    ck_assert(winner_of(cut)->objective == winner_of(full)->objective);
    ck_assert((cut->pauses > 0) == (_i == 1 || _i == 3));
}
END_TEST

/* Setting 7 is the worst for half of the run, and the best at its end. */
static double one_slow_starter(G_GNUC_UNUSED void *data, const Json *params,
                               G_GNUC_UNUSED int64_t seed, int epoch) {
    double n = json_number(params, "n", 0);
    return n == 7 ? 1.05 - 0.09 * epoch : 0.3 + 0.01 * n + 0.3 * exp(-epoch);
}

START_TEST(a_slow_starter_that_ends_best_wins) {
    for (int seed = 0; seed < 5; seed++) {
        const Replay *replay = replay_of(
            test_format(EXTERNAL "space: {n: {int: [1, 16]}}\nepochs: 10\nseed: %d\nresumable: %s",
                        seed, _i ? "true" : "false"),
            &(Curves){one_slow_starter, .epochs = 10}, 1);
        ck_assert(param_of(replay->study, standings_winner(replay->study), "n") == 7);
        ck_assert_int_lt(replay->seen->len, 140);
    }
}
END_TEST

/* Most settings stay at chance, as too small a rate does. */
static double mostly_at_chance(G_GNUC_UNUSED void *data, const Json *params,
                               G_GNUC_UNUSED int64_t seed, int epoch) {
    double x = json_number(params, "x", 0);
    return 0.62 + 0.01 * sin(1000 * x) - fmax(x - 0.75, 0) * 0.4 * epoch;
}

START_TEST(most_short_trials_get_one_epoch) {
    for (int seed = 0; seed < 5; seed++) {
        const char *text = test_format(EXTERNAL "space: {x: {uniform: [0, 1]}}\nsampler: random\n"
                                                "epochs: 3\nresumable: true\nseed: %d\n",
                                       seed);
        const Curves curves = {mostly_at_chance, .epochs = 3};
        const Replay *cut = replay_of(text, &curves, 1);
        const Replay *full = replay_of(test_format("%searly_stopping: none", text), &curves, 1);
        ck_assert(winner_of(cut)->objective == winner_of(full)->objective);
        ck_assert_int_le(cut->seen->len, 35);
    }
}
END_TEST

static int own_length(G_GNUC_UNUSED void *data, const Json *params) {
    return (int)json_number(params, "length", 0);
}

START_TEST(lengths_that_a_parameter_sets_are_learned) {
    const Replay *replay = replay_of(EXTERNAL PAUSING "trials: 30\nspace: {x: {uniform: [0, 0.2]}, "
                                                      "length: {choice: [2, 12]}}",
                                     &(Curves){falling, own_length}, 1);
    ck_assert(winner_of(replay)->state == TRIAL_COMPLETED && winner_of(replay)->points == 12);
    ck_assert_int_gt(count_in(replay->study, TRIAL_PRUNED), 0);
}
END_TEST

static double noisy(G_GNUC_UNUSED void *data, const Json *params, int64_t seed, int epoch) {
    double x = json_number(params, "x", 0);
    Random random = random_stream((uint64_t)(x * 1e6) + seed, epoch);
    return random_uniform(&random) < 0.02 ? NAN : x + 1.0 / epoch + 0.2 * random_normal(&random);
}

/* Each bit of the case's number picks one side of an option. */
START_TEST(any_search_ends_within_budget_with_a_fully_trained_winner) {
    static const char *const budgets[] = {"trials: 1", "trials: 5", "trials: 30",
                                          "total_epochs: 70"};
    for (int bits = 0; bits < 64; bits++) {
        const char *text =
            test_format("%s\nobjective: {metric: loss, over: %s}\nearly_stopping: %s\n%s\nseed: "
                        "%d\nsampler: tpe\n" LINE "epochs: 7",
                        bits & 1 ? "external: true\n" PAUSING : "external: true",
                        bits & 2 ? "last" : "best", rules[_i], budgets[bits >> 2 & 3], bits);
        const Replay *replay = replay_of(text, &(Curves){noisy, .epochs = 7}, 1 + (bits >> 4));
        bool over_last_pruned = (bits & 2) && (!(bits & 1) || _i == 2);
        if (standings_winner(replay->study) && !over_last_pruned)
            ck_assert_msg(winner_of(replay)->state == TRIAL_COMPLETED, "%s", text);
        ck_assert_msg((bits >> 2 & 3) < 3 || replay->seen->len <= 70 + 7, "%u: %s",
                      replay->seen->len, text);
    }
}
END_TEST

START_TEST(a_target_ends_the_search_once_its_trial_is_finished) {
    const Replay *replay = replay_of(EXTERNAL LINE PAUSING "target: 0.2", &ten_epochs, 3);
    ck_assert_str_eq(replay->reason, "the target of 0.2 was reached");
    ck_assert(winner_of(replay)->objective <= 0.2 && winner_of(replay)->state == TRIAL_COMPLETED);
}
END_TEST

static int report_first_epoch(Study *study, double value) {
    int number =
        study_add(study, parse_json(test_format("{\"x\": %g}", study_count(study) / 100.0)), 0);
    study_set_state(study, number, TRIAL_RUNNING, FAILURE_NONE);
    study_set_resumable(study, number, true);
    study_report(study, number, 1, value);
    return number;
}

START_TEST(when_time_is_up_only_the_leader_goes_on) {
    Study *study = study_of(SCRIPT "max_time: 1m");
    int leader = report_first_epoch(study, 1), other = report_first_epoch(study, 2);
    study_set_elapsed(study, 61);
    ck_assert_int_eq(plan_verdict(study, leader), VERDICT_CONTINUE);
    ck_assert_int_eq(plan_verdict(study, other), VERDICT_STOP);
    ck_assert_int_eq(plan_next(study).kind, PLAN_WAIT);
}
END_TEST

START_TEST(a_checkpoint_that_costs_more_than_its_epochs_is_not_written) {
    Study *study = study_of(SCRIPT "total_epochs: 500");
    for (int i = 0; i < 5; i++)
        report_first_epoch(study, i);
    ck_assert_int_eq(plan_verdict(study, 5), VERDICT_PAUSE);
    study_note_epoch_cost(study, 1);
    study_note_save_cost(study, 3);
    ck_assert_int_eq(plan_verdict(study, 5), VERDICT_SHELVE);
    study_truncate(study, 5, 0);
    study_report(study, 5, 1, 4);
    ck_assert_int_eq(plan_verdict(study, 5), VERDICT_CONTINUE);
}
END_TEST

/* Ten finished trials have shown that the first epoch tells nearly all. */
START_TEST(only_the_most_promising_checkpoints_are_kept) {
    Study *study = study_of(SCRIPT "trials: 50");
    for (int number = 1; number <= 50; number++) {
        report_first_epoch(study, number <= 10 ? 0 : number);
        if (number <= 10)
            study_report(study, number, 10, -0.1);
        study_set_checkpoint(study, number, 1);
        study_set_state(study, number, number <= 10 ? TRIAL_COMPLETED : TRIAL_PAUSED, FAILURE_NONE);
    }
    ck_assert_int_eq(standings_worst_checkpoint(study), 50);
    for (int spare; (spare = standings_spare_checkpoint(study));)
        study_set_checkpoint(study, spare, 0);
    for (int number = 1; number <= 50; number++)
        ck_assert((study_trial(study, number)->checkpoint_epoch > 0) ==
                  (number > 10 && number <= 18));
}
END_TEST

START_TEST(a_trial_that_the_user_paused_goes_on_without_early_stopping) {
    Study *study = study_of(SCRIPT "early_stopping: none");
    study_set_state(study, report_first_epoch(study, 1), TRIAL_PAUSED, FAILURE_NONE);
    Plan plan = plan_next(study);
    ck_assert(plan.kind == PLAN_RESUME && plan.trial == 1);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("stopping");
    TCase *tests = test_case(suite, "stopping");
    tcase_add_loop_test(tests, each_rule_saves_epochs_and_keeps_the_winner, 0, 6);
    tcase_add_loop_test(tests, a_slow_starter_that_ends_best_wins, 0, 2);
    tcase_add_test(tests, most_short_trials_get_one_epoch);
    tcase_add_test(tests, lengths_that_a_parameter_sets_are_learned);
    tcase_add_loop_test(tests, any_search_ends_within_budget_with_a_fully_trained_winner, 0, 4);
    tcase_add_test(tests, a_target_ends_the_search_once_its_trial_is_finished);
    tcase_add_test(tests, when_time_is_up_only_the_leader_goes_on);
    tcase_add_test(tests, a_checkpoint_that_costs_more_than_its_epochs_is_not_written);
    tcase_add_test(tests, only_the_most_promising_checkpoints_are_kept);
    tcase_add_test(tests, a_trial_that_the_user_paused_goes_on_without_early_stopping);
    return suite;
}
