#include "search/insight.h"

#include <math.h>

#include "search/budget.h"
#include "search/standings.h"
#include "search/stopping.h"

enum { SAME_RESULTS = 3, EDGE_RESULTS = 8, EDGE_LEADERS = 3 };
#define EDGE_SHARE 0.05
/* The trials that STOPPING_USUAL_SHARE weighs, against those that have run. */
#define GUESS_TRIALS 3

static void add_warning(Json *warnings, const char *kind, char *message) {
    Json *warning = json_push(warnings, json_object());
    json_set_string(warning, "kind", kind);
    json_set_string(warning, "message", message);
    g_free(message);
}

/* While the leader learns, a trial that is flat only so far is just a poor setting. */
static int count_frozen(Study *study, int *first) {
    int winner = standings_winner(study), count = 0;
    bool leader_learns = winner && study_trial(study, winner)->moved;
    for (int i = history_size(study, LIST_FROZEN); i-- > 0;) {
        int number = history_at(study, LIST_FROZEN, i);
        if (!leader_learns || study_trial(study, number)->state == TRIAL_COMPLETED) {
            *first = number;
            count++;
        }
    }
    return count;
}

static void warn_frozen(Study *study, Json *warnings) {
    int number = 0, count = count_frozen(study, &number);
    if (count == 0)
        return;
    const Trial *trial = study_trial(study, number);
    g_autofree char *more =
        count > 1 ? g_strdup_printf(", and never moved in %d more", count - 1) : g_strdup("");
    add_warning(warnings, "frozen_metric",
                g_strdup_printf("%s was %g at every evaluation of trial %d%s. The model may not be "
                                "learning: check the learning rate, and that the optimiser and the "
                                "evaluation get the model that is being trained",
                                study->spec->objective.metric, trial->objective, number, more));
}

/* Trials may have been cut short at different epochs, so whole curves are compared. */
static bool curves_agree(const Trial *a, const Trial *b) {
    for (int i = 0; i < MIN(a->points, b->points); i++)
        if ((i == 0 || a->curve[i].epoch == b->curve[i].epoch) &&
            a->curve[i].value != b->curve[i].value)
            return false;
    return true;
}

static bool results_are_same(const Study *study) {
    int count = history_size(study, LIST_RESTING);
    if (count < MAX(2, fmin(SAME_RESULTS, space_size(&study->spec->space))))
        return false;
    const Trial *best = study_trial(study, history_at(study, LIST_RESTING, 0));
    if (study_trial(study, history_at(study, LIST_RESTING, count - 1))->objective ==
        best->objective)
        return true;
    for (int i = count - 1; i > 0; i -= 1 + count / WINDOW_RECENT)
        if (!curves_agree(best, study_trial(study, history_at(study, LIST_RESTING, i))))
            return false;
    return true;
}

static void warn_ignored(const Study *study, Json *warnings) {
    add_warning(
        warnings, "parameters_ignored",
        g_strdup_printf("all %d trials gave the same %s. The parameters may not reach the "
                        "training: check that the script reads them, and doesn't set them again",
                        history_size(study, LIST_RESTING), study->spec->objective.metric));
}

static double share_along(const Study *study, int rank, int index) {
    const Parameter *parameter = &study->spec->space.parameters[index];
    double value = history_setting(study, history_at(study, LIST_RESTING, rank))[index];
    double first = parameter_position(parameter, parameter_value(parameter, 0));
    double last = parameter_position(parameter, parameter_value(parameter, 1));
    return (parameter_position(parameter, value) - first) / (last - first);
}

/* The winner is at the edge and the next best lean that way; and the edge isn't a natural one. */
static void warn_edge(const Study *study, int index, Json *warnings) {
    const Parameter *parameter = &study->spec->space.parameters[index];
    if (parameter->choices || parameter->levels < 3)
        return;
    bool high = share_along(study, 0, index) > 0.5;
    double bound = high ? parameter->high : parameter->low;
    for (int rank = 0; rank < EDGE_LEADERS; rank++)
        if (fabs(high - share_along(study, rank, index)) > (rank == 0 ? EDGE_SHARE : 0.5))
            return;
    if (bound != 0)
        add_warning(warnings, "best_at_edge",
                    g_strdup_printf("the best %s is at the %s end of its range, %g. A wider range "
                                    "may hold a better value",
                                    parameter->name, high ? "upper" : "lower", bound));
}

/* Under `over: best` a full run could only have done as well or better, so nothing is amiss. */
static void warn_cut_short(Study *study, Json *warnings) {
    int winner = standings_winner(study);
    const Trial *trial = winner ? study_trial(study, winner) : NULL;
    if (!study->spec->objective.over_last || !trial || trial->state != TRIAL_PRUNED)
        return;
    add_warning(
        warnings, "best_cut_short",
        g_strdup_printf("trial %d leads on its %s at epoch %g, where it was stopped; a full run "
                        "may end worse. To compare final values alone, set `early_stopping: none`",
                        winner, study->spec->objective.metric, trial_epoch(trial)));
}

Json *insight_warnings(Study *study) {
    Json *warnings = json_array();
    warn_frozen(study, warnings);
    warn_cut_short(study, warnings);
    if (results_are_same(study))
        warn_ignored(study, warnings);
    else if (history_size(study, LIST_RESTING) >=
             MAX(EDGE_LEADERS, fmin(EDGE_RESULTS, space_size(&study->spec->space))))
        for (int i = 0; i < study->spec->space.count; i++)
            warn_edge(study, i, warnings);
    return warnings;
}

static double to_hundredths(double epochs) {
    return round(epochs * 100) / 100;
}

double insight_epochs_trained(const Study *study) {
    return to_hundredths(study->epochs_trained);
}

double insight_epochs_saved(Study *study) {
    Window window;
    window_open(&window, study);
    double lengths = study->cut_short.lengths + study->cut_short.unsized * window.usual_length;
    return to_hundredths(fmax(lengths - study->cut_short.done, 0));
}

/* The epochs still to come under a budget of `trials`, were new trials to go as the others have. */
static double epochs_to_come(const Window *window, double trials) {
    const Study *study = window->study;
    int live = history_size(study, LIST_LIVE), settled = study_count(study) - live;
    double length = window->usual_length, needed = 0, live_epochs = 0;
    for (int i = 0; i < live; i++) {
        needed += window_remaining(window, history_at(study, LIST_LIVE, i));
        live_epochs += trial_epoch(study_trial(study, history_at(study, LIST_LIVE, i)));
    }
    int leaders[BUDGET_MAX_LEADERS];
    for (int i = budget_leaders(study, leaders) - 1; i >= 0; i--)
        if (study_trial(study, leaders[i])->state == TRIAL_PAUSED)
            needed += window_remaining(window, leaders[i]);
    double guess = stopping_is_on(window->spec) ? STOPPING_USUAL_SHARE * length : length;
    double each =
        (study->epochs_trained - live_epochs + GUESS_TRIALS * guess) / (settled + GUESS_TRIALS);
    double repeats = (double)(window->spec->confirm_top * window->spec->confirm_seeds);
    return needed + fmax(trials - study_originals(study), 0) * each +
           fmax(repeats - history_size(study, LIST_REPEATS), 0) * length;
}

static double fraction_of_trials(Study *study, double trials) {
    Window window;
    window_open(&window, study);
    if (window.usual_length == 0 || study->epochs_trained == 0)
        return (study_count(study) - history_size(study, LIST_LIVE)) / trials;
    return study->epochs_trained / (study->epochs_trained + epochs_to_come(&window, trials));
}

double insight_fraction_done(Study *study) {
    const Spec *spec = study->spec;
    double trials = spec_most_settings(spec);
    double fraction = isfinite(trials) ? fraction_of_trials(study, trials) : NAN;
    if (spec->total_epochs > 0)
        fraction = fmax(fraction, study->epochs_trained / spec->total_epochs);
    if (spec->max_time_s > 0)
        fraction = fmax(fraction, study->elapsed_s / spec->max_time_s);
    return fraction > 1 ? 1 : fraction;
}
