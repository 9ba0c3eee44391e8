#include "search/command.h"
#include "tests/search/fixtures.h"

#define SWEEP "program: train.py\nmethod: bayes\nmetric: {name: val}\n"

START_TEST(a_sweep_runs_its_program_with_flags) {
    const Spec *spec =
        spec_of(SWEEP "project: p\nrun_cap: 7\n"
                      "early_terminate: {type: hyperband, max_iter: 16, s: 2, eta: 2}\n"
                      "parameters:\n  fast: {values: [true, false]}\n  n: {value: 3}");
    ck_assert(spec->trials == 7 && !spec->objective.maximize && spec->objective.over_last);
    ck_assert(spec->early_stopping == STOPPING_ASHA && spec->asha_first_epoch == 4);
    g_autoptr(Json) params = space_params(&spec->space, (const double[]){0, 0});
    ck_assert_str_eq(printed(command_argv(spec, params, "/d", 1)),
                     "[\"/usr/bin/env\",\"python\",\"train.py\",\"--fast=True\",\"--n=3\"]");
    ck_assert_int_eq(spec_of(json_text(spec->document))->trials, 7);
}
END_TEST

START_TEST(distributions_keep_their_meaning) {
    const Spec *spec =
        spec_of(SWEEP "parameters:\n"
                      "  whole: {min: 0, max: 1}\n"
                      "  real: {min: 0.0, max: 1.0}\n"
                      "  exponents: {distribution: log_uniform, min: -2, max: 0}\n"
                      "  values: {distribution: log_uniform_values, min: 1e-5, max: 1}\n"
                      "  stepped: {distribution: q_log_uniform_values, min: 30, max: 256, q: 8}");
    const Parameter *parameters = spec->space.parameters;
    ck_assert(parameters[0].kind == PARAMETER_INT && parameters[1].kind == PARAMETER_UNIFORM);
    ck_assert(parameters[2].low == exp(-2) && parameters[3].low == 1e-5);
    ck_assert(parameters[4].low == 32 && parameters[4].step == 8);
    ck_assert_int_eq(spec->early_stopping, STOPPING_NONE);
}
END_TEST

static const char *const refusals[][2] = {
    {"parameters:\n  x: {distribution: normal, mu: 1}", "line 5: parameters.x.mu: fthpo has no"},
    {"parameters:\n  x: {values: [1, 2], probabilities: [0.9, 0.1]}", "can't weight choices"},
    {"parameters:\n  x: {parameters: {y: {value: 1}}}", "nested parameters"},
    {"parameters:\n  x: {min: 2, max: 1}", "line 5: parameters.x: the first bound"},
    {"parameters: {x: {value: 1}}\ncommand: [x, '${args_json}']", "can't fill in ${args_json}"},
    {"parameters: {x: {value: 1}}\ncommand: [x, '--o=${envvar:HOME}']", "can't fill in --o="},
    {"parameters: {x: {distribution: log_uniform, min: 1e-6, max: 1e-4}}", "log_uniform_values"},
    {"paramters: {x: {value: 1}}", "`parameters`"},
    {"parameters: {x: {value: 1}}\nrun_caps: 1", "`run_cap`"}};

START_TEST(what_cannot_be_honoured_is_refused) {
    assert_contains(refusal_of(test_format(SWEEP "%s", refusals[_i][0]))->message, refusals[_i][1]);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("sweep");
    TCase *tests = test_case(suite, "sweep");
    tcase_add_test(tests, a_sweep_runs_its_program_with_flags);
    tcase_add_test(tests, distributions_keep_their_meaning);
    tcase_add_loop_test(tests, what_cannot_be_honoured_is_refused, 0, G_N_ELEMENTS(refusals));
    return suite;
}
