#include "tests/search/fixtures.h"

const char *printed(Json *owned) {
    return test_keep(json_print(test_keep(owned, (GDestroyNotify)cJSON_Delete)), g_free);
}

Spec *spec_of(const char *text) {
    Error error;
    Spec *spec = spec_parse(&(SpecSource){.text = text, .length = -1}, &error);
    assert_ok(spec, error);
    return test_keep(spec, (GDestroyNotify)spec_free);
}

const Error *refusal_of(const char *text) {
    Error *error = test_keep(g_new0(Error, 1), g_free);
    Spec *spec = spec_parse(&(SpecSource){.text = text, .length = -1, .file = "s.yaml"}, error);
    ck_assert_msg(!spec, "accepted: %.500s", text);
    ck_assert_int_eq(error->kind, ERROR_INPUT);
    return error;
}

Study *study_of(const char *text) {
    return test_keep(study_new(spec_of(text)), (GDestroyNotify)study_free);
}

static void replay_free(gpointer replay) {
    replay_clear(replay);
    g_free(replay);
}

const Replay *replay_of(const char *text, const Curves *curves, int slots) {
    Replay replay = replay_run(spec_of(text), curves, slots);
    return test_keep(g_memdup2(&replay, sizeof replay), replay_free);
}

int start_trial(Study *study) {
    Plan plan = plan_next(study);
    g_autoptr(Json) params = plan.params;
    if (plan.kind != PLAN_START)
        ck_abort_msg("no trial starts: %s", plan.reason);
    int number = study_add(study, params, plan.repeats);
    study_set_state(study, number, TRIAL_RUNNING, FAILURE_NONE);
    return number;
}

int complete_trial(Study *study, const double *values, int count) {
    int number = start_trial(study);
    for (int i = 0; i < count; i++)
        study_report(study, number, i + 1, values[i]);
    study_set_state(study, number, TRIAL_COMPLETED, FAILURE_NONE);
    return number;
}

double param_of(const Study *study, int number, const char *name) {
    g_autoptr(Json) params = study_params(study, number);
    return json_number(params, name, NAN);
}

int count_in(const Study *study, TrialState state) {
    int count = 0;
    for (int number = 1; number <= study_count(study); number++)
        count += study_trial(study, number)->state == state;
    return count;
}
