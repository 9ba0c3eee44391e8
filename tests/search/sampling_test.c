#include "search/random.h"
#include "search/standings.h"
#include "tests/search/fixtures.h"

#define MIXED "space: {x: {loguniform: [1e-6, 1]}, n: {int: [1, 9]}, kind: {choice: [a, b, c]}}\n"

static const char *const samplers[] = {"auto", "tpe", "gp", "random", "grid"};
enum { MODELS = 3, SEEDED = 4, SAMPLERS = 5 };

static double valley(G_GNUC_UNUSED void *data, const Json *params, G_GNUC_UNUSED int64_t seed,
                     int epoch) {
    return pow(log10(json_number(params, "x", 1e-4)) + 4, 2) +
           pow(json_number(params, "n", 3) - 3, 2) / 8 +
           !g_str_equal(json_string(params, "kind", "b"), "b") + 1.0 / epoch;
}

static const Curves one_epoch = {valley, .epochs = 1};

static Study *searched(const char *text, int sampler, const Curves *curves, int slots) {
    return replay_of(test_format(EXTERNAL "%s\nsampler: %s", text, samplers[sampler]), curves,
                     slots)
        ->study;
}

static int count_distinct(const Study *study) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (int number = 1; number <= study_count(study); number++)
        g_hash_table_add(seen, (char *)printed(study_params(study, number)));
    return (int)g_hash_table_size(seen);
}

START_TEST(a_small_space_is_tried_once_and_the_search_says_so) {
    const Replay *replay = replay_of(
        test_format(
            EXTERNAL
            "trials: 20\nsampler: %s\nspace: {kind: {choice: [a, b]}, n: {choice: [1, 2, 3]}}",
            samplers[_i]),
        &one_epoch, 4);
    ck_assert(study_count(replay->study) == 6 && count_distinct(replay->study) == 6);
    ck_assert_str_eq(replay->reason, "all 6 settings of the space were tried");
    Study *larger = searched("trials: 99\nspace: {n: {int: [1, 20]}, kind: {choice: [a, b]}}", _i,
                             &one_epoch, 3);
    ck_assert(study_count(larger) == 40 && count_distinct(larger) == 40);
}
END_TEST

static double regret_over_seeds(int sampler) {
    double sum = 0;
    for (int seed = 0; seed < 5; seed++) {
        Study *study = searched(test_format(MIXED "trials: 40\nseed: %d", seed), sampler,
                                &one_epoch, 1 + seed % 2 * 3);
        sum += study_trial(study, standings_winner(study))->objective - 1;
    }
    return sum;
}

START_TEST(a_model_beats_random_search) {
    ck_assert_double_lt(regret_over_seeds(_i), regret_over_seeds(MODELS) / 2);
}
END_TEST

static void copy_trial(Study *to, const Study *from, int number) {
    const Trial *trial = study_trial(from, number);
    for (int i = trial->points - 1; i >= 0; i--)
        study_report(to, number, trial->curve[i].epoch, trial->curve[i].value);
    study_set_state(to, number, trial->state, trial->failure);
}

START_TEST(a_rebuilt_study_plans_as_the_first_would) {
    Spec *spec = spec_of(test_format(EXTERNAL MIXED "resumable: true\nsampler: %s", samplers[_i]));
    g_auto(Replay) replay = replay_run(spec, &(Curves){valley, .epochs = 5}, 2);
    g_autoptr(Study) rebuilt = study_new(spec);
    for (int number = 1; number <= 20; number++)
        study_add(rebuilt, parse_json(printed(study_params(replay.study, number))), 0);
    for (int number = 20; number >= 1; number--)
        copy_trial(rebuilt, replay.study, number);
    spec_set_trials(spec, 21);
    ck_assert_str_eq(printed(study_params(rebuilt, start_trial(rebuilt))),
                     printed(study_params(replay.study, start_trial(replay.study))));
}
END_TEST

START_TEST(a_seed_gives_the_same_search_and_another_seed_does_not) {
    const char *last = printed(study_params(searched(MIXED, _i, &one_epoch, 1), 20));
    ck_assert_str_eq(printed(study_params(searched(MIXED, _i, &one_epoch, 1), 20)), last);
    ck_assert_str_ne(printed(study_params(searched(MIXED "seed: 1", _i, &one_epoch, 1), 20)), last);
}
END_TEST

START_TEST(a_fit_outlives_its_study_and_a_stale_plan_is_not_acted_on) {
    Spec *spec = spec_of(EXTERNAL MIXED "trials: 12");
    Replay replay = replay_run(spec, &one_epoch, 1);
    Planning *idle = planning_begin(replay.study);
    spec_set_trials(spec, 13);
    ck_assert_int_eq(planning_finish(replay.study, idle).kind, PLAN_AGAIN);
    Planning *overtaken = planning_begin(replay.study), *orphan = planning_begin(replay.study);
    ck_assert(planning_is_slow(overtaken));
    planning_fit(overtaken);
    start_trial(replay.study);
    ck_assert_int_eq(planning_finish(replay.study, overtaken).kind, PLAN_WAIT);
    replay_clear(&replay);
    planning_fit(orphan);
    planning_free(orphan);
}
END_TEST

static FailureKind large_batches_fail(G_GNUC_UNUSED void *data, const Json *params) {
    return json_number(params, "batch_size", 0) >= 64 ? FAILURE_OUT_OF_MEMORY : FAILURE_NONE;
}

START_TEST(what_ran_out_of_memory_is_not_proposed_again) {
    Study *study = searched("trials: 30\nspace: {x: {loguniform: [1e-6, 1], step: 1e-6}, "
                            "batch_size: {choice: [16, 32, 64, 128]}}",
                            _i, &(Curves){valley, .failure = large_batches_fail, .epochs = 1}, 1);
    ck_assert_int_eq(study_count(study), 30);
    ck_assert_int_le(count_in(study, TRIAL_FAILED), 2);
}
END_TEST

static FailureKind high_rates_fail(G_GNUC_UNUSED void *data, const Json *params) {
    return json_number(params, "x", 0) > 1e-3 ? FAILURE_DIVERGED : FAILURE_NONE;
}

START_TEST(a_region_that_diverges_is_left) {
    Study *study = searched(MIXED "trials: 60", _i,
                            &(Curves){valley, .failure = high_rates_fail, .epochs = 1}, 1);
    ck_assert_int_eq(study_count(study), 60);
    ck_assert_int_le(count_in(study, TRIAL_FAILED), 15);
}
END_TEST

START_TEST(after_failures_alone_untried_choices_come_first) {
    Study *study =
        study_of(test_format(EXTERNAL "sampler: %s\nspace: {kind: {choice: [a, b, c, d]}, "
                                      "n: {int: [1, 9]}}",
                             samplers[_i]));
    char kinds[5] = "";
    for (int i = 0; i < 4; i++) {
        int number = start_trial(study);
        g_autoptr(Json) params = study_params(study, number);
        char kind = *json_string(params, "kind", "");
        ck_assert_ptr_null(strchr(kinds, kind));
        kinds[i] = kind;
        study_set_state(study, number, TRIAL_FAILED, FAILURE_EXCEPTION);
    }
}
END_TEST

START_TEST(given_settings_go_first) {
    Study *study =
        searched(MIXED "start_from: [{x: 0.5, n: 2, kind: c}, {n: 7}]", _i, &one_epoch, 1);
    ck_assert_str_eq(printed(study_params(study, 1)), "{\"x\":0.5,\"n\":2,\"kind\":\"c\"}");
    ck_assert(param_of(study, 2, "n") == 7);
}
END_TEST

START_TEST(an_earlier_search_points_the_way) {
    Study *study = study_of(EXTERNAL "space: {x: {uniform: [0, 100]}}\nstart_from: earlier");
    study_add_prior(study, parse_json("{\"x\": 500}"));
    for (int rank = 0; rank < 20; rank++)
        study_add_prior(study, parse_json(test_format("{\"x\": %d, \"gone\": 1}", 99 - 5 * rank)));
    ck_assert(param_of(study, start_trial(study), "x") == 99);
    for (int i = 0; i < 5; i++)
        ck_assert_double_gt(param_of(study, start_trial(study), "x"), 70);
}
END_TEST

static double extreme(G_GNUC_UNUSED void *data, const Json *params, int64_t seed, int epoch) {
    static const double values[] = {0, 0, 1, -1.7e308, 1.7e308, 5e-324, 1e12, NAN};
    Random random = random_stream(g_str_hash(printed(json_copy(params))) + seed, epoch);
    return values[random_below(&random, G_N_ELEMENTS(values))];
}

START_TEST(extreme_results_leave_a_search_in_order) {
    for (int epochs = 1; epochs <= 4; epochs += 3) {
        Study *study = searched(MIXED "trials: 40\nresumable: true", _i,
                                &(Curves){extreme, .epochs = epochs}, 3);
        ck_assert(study_count(study) == 40 && count_distinct(study) == 40);
    }
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("sampling");
    TCase *tests = test_case(suite, "sampling");
    tcase_add_loop_test(tests, a_small_space_is_tried_once_and_the_search_says_so, 0, SAMPLERS);
    tcase_add_loop_test(tests, a_model_beats_random_search, 0, MODELS);
    tcase_add_loop_test(tests, a_rebuilt_study_plans_as_the_first_would, 0, SEEDED);
    tcase_add_loop_test(tests, a_seed_gives_the_same_search_and_another_seed_does_not, 0, SEEDED);
    tcase_add_test(tests, a_fit_outlives_its_study_and_a_stale_plan_is_not_acted_on);
    tcase_add_loop_test(tests, what_ran_out_of_memory_is_not_proposed_again, 0, SAMPLERS);
    tcase_add_loop_test(tests, a_region_that_diverges_is_left, 0, SEEDED);
    tcase_add_loop_test(tests, after_failures_alone_untried_choices_come_first, 0, SAMPLERS);
    tcase_add_loop_test(tests, given_settings_go_first, 0, SEEDED);
    tcase_add_test(tests, an_earlier_search_points_the_way);
    tcase_add_loop_test(tests, extreme_results_leave_a_search_in_order, 0, MODELS);
    return suite;
}
