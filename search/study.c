#include "search/history.h"

#include <math.h>
#include <string.h>

#include "search/window.h"

enum { MAX_PRIORS = 200, EXACT_CURVE_POINTS = 16, WHOLE_CURVES = 4 * WINDOW_RECENT };
#define COST_SMOOTHING 0.25
#define LONGEST_TRIAL_EPOCHS 1e12

Study *study_new(const Spec *spec) {
    Study *study = g_new0(Study, 1);
    study->spec = spec;
    study->trials = g_array_new(false, false, sizeof(Trial));
    study->settings = g_array_sized_new(false, false, sizeof(double), 1);
    study->priors = g_array_new(false, false, sizeof(double));
    study->tried = g_hash_table_new(NULL, NULL);
    for (ListKind list = 0; list < LIST_COUNT; list++)
        study->lists[list] = g_array_new(false, false, sizeof(int));
    for (int i = 0; i < spec->space.count; i++) {
        int levels = spec->space.parameters[i].choices ? (int)spec->space.parameters[i].levels : 0;
        study->choices[i] = g_new0(bool, levels);
    }
    return study;
}

void study_free(Study *study) {
    if (!study)
        return;
    for (int number = 1; number <= study_count(study); number++)
        g_free(study_trial(study, number)->curve);
    for (ListKind list = 0; list < LIST_COUNT; list++)
        g_array_unref(study->lists[list]);
    for (int i = 0; i < SPACE_MAX_PARAMETERS; i++)
        g_free(study->choices[i]);
    g_array_unref(study->trials);
    g_array_unref(study->settings);
    g_array_unref(study->priors);
    g_hash_table_unref(study->tried);
    g_free(study);
}

static int count_repeats(const Study *study, int number) {
    int count = 0;
    for (int i = 0; i < history_size(study, LIST_REPEATS); i++)
        count += study_trial(study, history_at(study, LIST_REPEATS, i))->repeats == number;
    return count;
}

/* An old trial that has ended keeps its first, best and last points alone, so that memory doesn't
 * grow with the reports. No tally changes: they rest on those three. */
static void thin_if_old(Study *study, int number) {
    if (number < 1 || number > study_count(study) - WHOLE_CURVES)
        return;
    Trial *trial = &g_array_index(study->trials, Trial, number - 1);
    if (trial->state <= TRIAL_PAUSED || trial->points <= 3)
        return;
    int best = 1;
    while (best < trial->points - 2 && trial->curve[best].value != trial->objective)
        best++;
    CurvePoint kept[] = {trial->curve[0], trial->curve[best], trial->curve[trial->points - 1]};
    g_free(trial->curve);
    trial->curve = g_memdup2(kept, sizeof kept);
    trial->points = G_N_ELEMENTS(kept);
}

int study_add(Study *study, const Json *params, int repeats) {
    const Space *space = &study->spec->space;
    double setting[SPACE_MAX_PARAMETERS];
    if (space_setting(space, params, setting) < space->count)
        return 0;
    Trial trial = {.objective = NAN,
                   .repeats = repeats,
                   .seed_offset = repeats ? count_repeats(study, repeats) + 1 : 0,
                   .resumable = study->spec->resumable};
    g_array_append_val(study->trials, trial);
    g_array_append_vals(study->settings, setting, space->count);
    g_hash_table_add(study->tried, history_hash(study, setting));
    for (int i = 0; i < space->count; i++)
        if (study->choices[i])
            study->choices[i][(int)setting[i]] = true;
    history_tally(study, study_count(study), 1);
    thin_if_old(study, study_count(study) - WHOLE_CURVES);
    return study_count(study);
}

void study_add_prior(Study *study, const Json *params) {
    const Space *space = &study->spec->space;
    double setting[SPACE_MAX_PARAMETERS];
    if (study->priors->len < (guint)(MAX_PRIORS * space->count) &&
        space_setting(space, params, setting) > 0)
        g_array_append_vals(study->priors, setting, space->count);
}

/* A trial leaves the tallies while it changes, and end_change enters it again. */
static Trial *begin_change(Study *study, int number) {
    history_tally(study, number, -1);
    return &g_array_index(study->trials, Trial, number - 1);
}

static void end_change(Study *study, int number) {
    history_tally(study, number, 1);
}

/* Takes in the curve's points from `first` on. */
static void summarise(const Study *study, Trial *trial, int first) {
    if (first == 0) {
        trial->objective = NAN;
        trial->moved = false;
    }
    for (int i = first; i < trial->points; i++) {
        double value = trial->curve[i].value;
        trial->moved |= value != trial->curve[0].value;
        if (i == 0 || study->spec->objective.over_last ||
            history_loss(study, value) < history_loss(study, trial->objective))
            trial->objective = value;
    }
}

/* Short curves, of which there may be very many, get no spare room. */
static void insert_point(Trial *trial, int place, CurvePoint point) {
    int count = trial->points++;
    int room = count < EXACT_CURVE_POINTS ? count + 1 : 1 << g_bit_storage(count);
    trial->curve = g_renew(CurvePoint, trial->curve, room);
    memmove(trial->curve + place + 1, trial->curve + place, (count - place) * sizeof point);
    trial->curve[place] = point;
}

void study_report(Study *study, int number, double epoch, double value) {
    if (!isfinite(value) || !isfinite(epoch))
        return;
    Trial *trial = begin_change(study, number);
    int place = trial_points_until(trial, epoch);
    bool replaces = place > 0 && trial->curve[place - 1].epoch == epoch;
    if (replaces)
        trial->curve[place - 1].value = value;
    else
        insert_point(trial, place, (CurvePoint){epoch, value});
    summarise(study, trial, !replaces && place == trial->points - 1 ? place : 0);
    end_change(study, number);
}

void study_truncate(Study *study, int number, double epoch) {
    Trial *trial = begin_change(study, number);
    trial->farthest_epoch =
        fmaxf(trial->farthest_epoch, (float)CLAMP(trial_epoch(trial), 0, LONGEST_TRIAL_EPOCHS));
    trial->points = epoch > 0 ? trial_points_until(trial, epoch) : 0;
    summarise(study, trial, 0);
    end_change(study, number);
}

void study_set_state(Study *study, int number, TrialState state, FailureKind failure) {
    Trial *trial = begin_change(study, number);
    trial->state = state;
    trial->failure = failure;
    end_change(study, number);
    thin_if_old(study, number);
}

void study_set_length(Study *study, int number, double epochs) {
    if (!(epochs > 0))
        return;
    begin_change(study, number)->length = (float)fmin(epochs, LONGEST_TRIAL_EPOCHS);
    end_change(study, number);
}

void study_set_resumable(Study *study, int number, bool resumable) {
    if (study->spec->kind != SPEC_EXTERNAL)
        g_array_index(study->trials, Trial, number - 1).resumable = resumable;
}

void study_set_checkpoint(Study *study, int number, double epoch) {
    begin_change(study, number)->checkpoint_epoch = epoch;
    end_change(study, number);
}

void study_set_has_weights(Study *study, int number, bool has_weights) {
    begin_change(study, number)->has_weights = has_weights;
    end_change(study, number);
}

static void smooth(double *average, double value) {
    if (isfinite(value) && value > 0)
        *average = *average > 0 ? *average + COST_SMOOTHING * (value - *average) : value;
}

void study_note_save_cost(Study *study, double save_s) {
    smooth(&study->save_s, save_s);
}

void study_note_epoch_cost(Study *study, double epoch_s) {
    smooth(&study->epoch_s, epoch_s);
}

void study_set_elapsed(Study *study, double elapsed_s) {
    study->elapsed_s = elapsed_s;
}

int study_count(const Study *study) {
    return (int)study->trials->len;
}

int study_originals(const Study *study) {
    return study_count(study) - history_size(study, LIST_REPEATS);
}

const Trial *study_trial(const Study *study, int number) {
    return &g_array_index(study->trials, Trial, number - 1);
}

Json *study_params(const Study *study, int number) {
    return space_params(&study->spec->space, history_setting(study, number));
}

int64_t study_seed(const Study *study, int number) {
    return (study->spec->seed + study_trial(study, number)->seed_offset) & INT32_MAX;
}
