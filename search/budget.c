#include "search/budget.h"

#include <math.h>
#include <stdio.h>

/* Trials that fail before their first report would otherwise spend nothing, for ever. */
#define FAILURE_EPOCHS 0.1

static bool target_reached(const Study *study) {
    const Spec *spec = study->spec;
    int best = 0;
    if (isnan(spec->target) || history_leaders(study, 1, &best) == 0)
        return false;
    const Trial *trial = study_trial(study, best);
    return history_loss(study, trial->objective) <= history_loss(study, spec->target) &&
           (!spec->objective.over_last || trial->state >= TRIAL_COMPLETED);
}

static bool time_is_up(const Study *study) {
    return study->spec->max_time_s > 0 && study->elapsed_s >= study->spec->max_time_s &&
           study_count(study) > 0;
}

bool budget_is_closed(const Study *study) {
    return time_is_up(study) || target_reached(study);
}

int budget_leaders(const Study *study, int leaders[BUDGET_MAX_LEADERS]) {
    int wanted = budget_is_closed(study) ? 1 : 2;
    return history_leaders(study, MAX(wanted, (int)study->spec->confirm_top), leaders);
}

bool budget_is_leader(const Study *study, int number) {
    int leaders[BUDGET_MAX_LEADERS];
    for (int i = budget_leaders(study, leaders) - 1; i >= 0; i--)
        if (leaders[i] == number)
            return true;
    return false;
}

double budget_free_epochs(const Window *window) {
    const Study *study = window->study;
    if (window->spec->total_epochs == 0)
        return INFINITY;
    double left = window->spec->total_epochs - study->epochs_trained;
    for (int i = 0; i < history_size(study, LIST_LIVE); i++)
        left -= window_remaining(window, history_at(study, LIST_LIVE, i));
    int leaders[BUDGET_MAX_LEADERS];
    for (int i = budget_leaders(study, leaders) - 1; i >= 0; i--)
        if (study_trial(study, leaders[i])->state == TRIAL_PAUSED)
            left -= window_remaining(window, leaders[i]);
    return left + 1e-6 * window->usual_length;
}

static bool epochs_are_spent(const Window *window) {
    const Study *study = window->study;
    double left = budget_free_epochs(window) - study->counts[TRIAL_FAILED] * FAILURE_EPOCHS;
    /* With no length known, a trial counts as an epoch: it may only ever report epoch 0. */
    if (window->usual_length == 0)
        left -= history_size(study, LIST_LIVE) + study->counts[TRIAL_COMPLETED];
    return study_count(study) > 0 && (left <= 0 || left < window->usual_length);
}

G_GNUC_PRINTF(3, 4) static bool refuse(char *reason, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (reason)
        g_vsnprintf(reason, size, format, arguments);
    va_end(arguments);
    return false;
}

bool budget_allows_new(const Window *window, char *reason, size_t size) {
    const Study *study = window->study;
    const Spec *spec = window->spec;
    int64_t trials = spec->trials > 0 ? spec->trials : SPEC_MAX_TRIALS;
    guint tried = g_hash_table_size(study->tried);
    if (target_reached(study))
        return refuse(reason, size, "the target of %g was reached", spec->target);
    if (tried >= space_size(&spec->space) && study_originals(study) <= trials)
        return tried == 1 ? refuse(reason, size, "the space holds only one setting")
                          : refuse(reason, size, "all %u settings of the space were tried", tried);
    if (study_originals(study) >= trials)
        return refuse(reason, size, "the budget of %d trial%s is spent", (int)trials,
                      trials == 1 ? "" : "s");
    if (time_is_up(study))
        return refuse(reason, size, "the time limit of %g s was reached", spec->max_time_s);
    return !epochs_are_spent(window) ||
           refuse(reason, size, "the budget of %g epochs is spent", spec->total_epochs);
}

bool budget_counts_epochs(const Spec *spec) {
    return spec->total_epochs > 0 || spec->max_time_s > 0;
}
