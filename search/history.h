/* A study's insides, for the rest of search/. Every list and tally here follows from the trials
 * alone, whatever order they were recorded in. */
#pragma once

#include "search/study.h"

typedef enum {
    LIST_RESTING, /* paused, completed or pruned, with an objective, and no repeat: best first */
    LIST_LIVE,    /* queued or running; this list and the rest are by rising number */
    LIST_PAUSED,
    LIST_UNJUDGED, /* paused, but not resting */
    LIST_REPEATS,
    LIST_INFEASIBLE,  /* ran out of memory or diverged */
    LIST_WEIGHTS,     /* has weights */
    LIST_CHECKPOINTS, /* has a checkpoint of ours */
    LIST_FROZEN,      /* its objective never moved */
    LIST_COUNT,
} ListKind;

struct Study {
    const Spec *spec;
    GArray *trials;    /* Trial */
    GArray *settings;  /* a double for each parameter of each trial */
    GArray *priors;    /* settings of an earlier search, best first */
    GHashTable *tried; /* the settings' hashes */
    GArray *lists[LIST_COUNT];
    bool *choices[SPACE_MAX_PARAMETERS]; /* for a `choice`, whether each value has been tried */
    int counts[TRIAL_STATE_COUNT];
    double epochs_trained;
    struct {
        int unsized;          /* how many never said their length */
        double lengths, done; /* the others' lengths, and the epochs that all have trained */
    } cut_short;              /* paused and pruned trials */
    double elapsed_s, save_s, epoch_s;
    double grid_cursor; /* every setting before it has been tried */
    int starts_used;    /* likewise, of `start_from` */
};

static inline int history_size(const Study *study, ListKind list) {
    return (int)study->lists[list]->len;
}

static inline int history_at(const Study *study, ListKind list, int index) {
    return g_array_index(study->lists[list], int, index);
}

static inline double history_loss(const Study *study, double value) {
    return spec_loss(study->spec, value);
}

const double *history_setting(const Study *study, int number);
bool history_has_tried(const Study *study, const double *setting);
/* Whether a trial with this objective ranks ahead of trial `other`. */
bool history_ahead(const Study *study, int number, double value, int other);
/* The best `most` ranked trials, resting or live; returns how many there are. */
int history_leaders(const Study *study, int most, int *leaders);
/* Where the trial is in the list, or would go. */
int history_place(const Study *study, ListKind list, int number);
/* Enters the trial in the lists and tallies with `change` 1, and takes it out with -1. */
void history_tally(Study *study, int number, int change);
gpointer history_hash(const Study *study, const double *setting);
