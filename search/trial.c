#include "search/trial.h"

#include <glib.h>

static const char *const state_names[TRIAL_STATE_COUNT] = {
    "queued", "running", "paused", "completed", "pruned", "failed", "cancelled"};
static const char *const failure_names[FAILURE_KIND_COUNT] = {
    NULL,      "exception", "out_of_memory", "crash", "exit",
    "timeout", "diverged",  "no_metric",     "lost"};

const char *trial_state_name(TrialState state) {
    return state_names[state];
}

const char *failure_kind_name(FailureKind kind) {
    return failure_names[kind];
}

static int find_name(const char *name, const char *const *names, int count) {
    for (int i = 0; name && i < count; i++)
        if (g_strcmp0(name, names[i]) == 0)
            return i;
    return -1;
}

bool trial_state_from_name(const char *name, TrialState *state) {
    int found = find_name(name, state_names, TRIAL_STATE_COUNT);
    if (found >= 0)
        *state = found;
    return found >= 0;
}

bool failure_kind_from_name(const char *name, FailureKind *kind) {
    int found = find_name(name, failure_names, FAILURE_KIND_COUNT);
    if (found >= 0)
        *kind = found;
    return found >= 0;
}

bool failure_blames_setting(FailureKind kind) {
    return kind == FAILURE_OUT_OF_MEMORY || kind == FAILURE_DIVERGED;
}

double trial_epoch(const Trial *trial) {
    return trial->points > 0 ? trial->curve[trial->points - 1].epoch : 0;
}

int trial_points_until(const Trial *trial, double epoch) {
    int low = 0, high = trial->points;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (trial->curve[middle].epoch <= epoch)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool trial_is_ranked(const Trial *trial) {
    return trial->points > 0 && trial->state <= TRIAL_PRUNED;
}
