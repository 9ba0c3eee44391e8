/* A trial as the search method sees it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    TRIAL_QUEUED,
    TRIAL_RUNNING,
    TRIAL_PAUSED,
    TRIAL_COMPLETED,
    TRIAL_PRUNED,
    TRIAL_FAILED,
    TRIAL_CANCELLED,
    TRIAL_STATE_COUNT,
} TrialState;

typedef enum {
    FAILURE_NONE,
    FAILURE_EXCEPTION,
    FAILURE_OUT_OF_MEMORY,
    FAILURE_CRASH,
    FAILURE_EXIT,
    FAILURE_TIMEOUT,
    FAILURE_DIVERGED,
    FAILURE_NO_METRIC,
    FAILURE_LOST,
    FAILURE_KIND_COUNT,
} FailureKind;

typedef struct {
    double epoch;
    double value;
} CurvePoint;

typedef struct {
    CurvePoint *curve; /* finite values of the objective, by rising epoch; few once it is old */
    double objective;  /* the curve's best or last value; NAN while it is empty */
    double checkpoint_epoch; /* 0 without a checkpoint */
    float length;            /* its epochs in all, where it has said; else 0 */
    float farthest_epoch;    /* the farthest that earlier attempts got */
    int32_t points;
    int32_t repeats;     /* the trial that this one confirms on a fresh seed, or 0 */
    uint8_t seed_offset; /* 0, or which of that trial's repeats this is, from 1 */
    uint8_t state;       /* a TrialState */
    uint8_t failure;     /* a FailureKind */
    bool moved;          /* the curve holds two different values */
    bool resumable;
    bool has_weights;
} Trial;

const char *trial_state_name(TrialState state);
/* NULL for FAILURE_NONE. */
const char *failure_kind_name(FailureKind kind);
/* False where the name is NULL or unknown. */
bool trial_state_from_name(const char *name, TrialState *state);
bool failure_kind_from_name(const char *name, FailureKind *kind);
/* As opposed to the script or the machine. */
bool failure_blames_setting(FailureKind kind);

/* The curve's last epoch, or 0. */
double trial_epoch(const Trial *trial);
/* How many of the curve's points lie at or before `epoch`. */
int trial_points_until(const Trial *trial, double epoch);
/* It has an objective, and is neither failed nor cancelled. */
bool trial_is_ranked(const Trial *trial);
