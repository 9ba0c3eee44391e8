#include "search/history.h"

#include <string.h>

#include "search/random.h"

enum { FROZEN_POINTS = 3 };

const double *history_setting(const Study *study, int number) {
    return &g_array_index(study->settings, double, (size_t)(number - 1) * study->spec->space.count);
}

gpointer history_hash(const Study *study, const double *setting) {
    Random hash = 1;
    for (int i = 0; i < study->spec->space.count; i++) {
        double value = setting[i] + 0.0; /* -0 is 0 */
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        hash = random_stream(hash, bits);
    }
    return GSIZE_TO_POINTER(hash);
}

bool history_has_tried(const Study *study, const double *setting) {
    return g_hash_table_contains(study->tried, history_hash(study, setting));
}

bool history_ahead(const Study *study, int number, double value, int other) {
    double loss = history_loss(study, value);
    double others = history_loss(study, study_trial(study, other)->objective);
    return loss < others || (loss == others && number < other);
}

static void offer_leader(const Study *study, int number, int most, int *leaders, int *count) {
    const Trial *trial = study_trial(study, number);
    if (trial->repeats || trial->points == 0)
        return;
    int place = *count;
    for (; place > 0 && history_ahead(study, number, trial->objective, leaders[place - 1]); place--)
        if (place < most)
            leaders[place] = leaders[place - 1];
    if (place < most)
        leaders[place] = number;
    *count = MIN(*count + 1, most);
}

int history_leaders(const Study *study, int most, int *leaders) {
    int count = 0;
    for (int i = 0; i < MIN(most, history_size(study, LIST_RESTING)); i++)
        leaders[count++] = history_at(study, LIST_RESTING, i);
    for (int i = 0; i < history_size(study, LIST_LIVE); i++)
        offer_leader(study, history_at(study, LIST_LIVE, i), most, leaders, &count);
    return count;
}

int history_place(const Study *study, ListKind list, int number) {
    double value = study_trial(study, number)->objective;
    int low = 0, high = history_size(study, list);
    while (low < high) {
        int middle = low + (high - low) / 2, other = history_at(study, list, middle);
        bool ahead =
            list == LIST_RESTING ? history_ahead(study, number, value, other) : number < other;
        if (ahead || other == number)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void change_list(Study *study, ListKind list, int number, int change) {
    int place = history_place(study, list, number);
    if (change > 0)
        g_array_insert_val(study->lists[list], place, number);
    else
        g_array_remove_index(study->lists[list], place);
}

/* Multiples of a power of two add and subtract exactly, so a sum doesn't depend on its order. */
static double summable(double epochs) {
    return round(CLAMP(epochs, 0, 1e9) * 0x1p20) * 0x1p-20;
}

static void tally_epochs(Study *study, const Trial *trial, int change) {
    double done = summable(trial_epoch(trial));
    study->epochs_trained += change * done;
    if (trial->state != TRIAL_PAUSED && trial->state != TRIAL_PRUNED)
        return;
    study->cut_short.unsized += change * (trial->length == 0);
    study->cut_short.lengths += change * summable(trial->length);
    study->cut_short.done += change * done;
}

void history_tally(Study *study, int number, int change) {
    const Trial *trial = study_trial(study, number);
    bool live = trial->state <= TRIAL_RUNNING, paused = trial->state == TRIAL_PAUSED;
    bool resting = !live && trial_is_ranked(trial) && !trial->repeats;
    bool infeasible = failure_blames_setting(trial->failure);
    const bool listed[LIST_COUNT] = {
        [LIST_RESTING] = resting,
        [LIST_LIVE] = live,
        [LIST_PAUSED] = paused,
        [LIST_UNJUDGED] = paused && !resting,
        [LIST_REPEATS] = trial->repeats != 0,
        [LIST_INFEASIBLE] = trial->state == TRIAL_FAILED && infeasible && !trial->repeats,
        [LIST_WEIGHTS] = trial->has_weights,
        [LIST_CHECKPOINTS] = trial->checkpoint_epoch > 0 && study->spec->kind != SPEC_EXTERNAL,
        [LIST_FROZEN] = trial->points >= FROZEN_POINTS && !trial->moved,
    };
    for (ListKind list = 0; list < LIST_COUNT; list++)
        if (listed[list])
            change_list(study, list, number, change);
    study->counts[trial->state] += change;
    tally_epochs(study, trial, change);
}
