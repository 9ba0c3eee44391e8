/* Runs a search to its end on curves that are already known, as the daemon would: each slot trains
 * for an epoch in turn, reports, and obeys the verdict. */
#pragma once

#include "search/plan.h"

typedef struct {
    /* The objective after an epoch, counted from 1; NAN where the run has diverged. */
    double (*value)(void *data, const Json *params, int64_t seed, int epoch);
    /* These may be NULL: every trial then has `epochs` epochs, and none fails as it starts. */
    int (*length)(void *data, const Json *params);
    FailureKind (*failure)(void *data, const Json *params);
    int epochs;
    void *data;
} Curves;

typedef struct {
    Study *study;
    GArray *seen; /* the double that each epoch gave, in the order of training */
    char reason[sizeof((Plan *)0)->reason];
    int pauses;
} Replay;

Replay replay_run(const Spec *spec, const Curves *curves, int slots);
void replay_clear(Replay *replay);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Replay, replay_clear)
