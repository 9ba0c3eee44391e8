/* What a model-based sampler knows: a copy of a bounded part of the history, which owes nothing to
 * the study once it is made. A point is a position from 0 to 1 for each parameter. */
#pragma once

#include "search/random.h"
#include "search/window.h"

enum { EVIDENCE_MAX_RESULTS = 112, EVIDENCE_MAX_PENDING = 16, PROPOSALS_MAX = 8 };

typedef struct {
    int dimensions;
    Parameter *axes; /* with no names or choices */
    int results;     /* the first points, best first */
    int pending;     /* the next: trials that have no result yet */
    int others;      /* the rest: tried, and not modelled */
    double *points;
    double *losses; /* of the results; INFINITY for a failure */
    bool rough;     /* the losses are forecasts, or come from two searches */
    int trial;      /* the number of settings tried, with this one */
    Random random;
} Evidence;

/* NULL where there are too few results for a model. */
Evidence *evidence_gather(const Window *window);
void evidence_free(Evidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evidence, evidence_free)

static inline const double *evidence_point(const Evidence *evidence, int index) {
    return evidence->points + (size_t)index * evidence->dimensions;
}

/* The squared distance between two positions on an axis. */
static inline double evidence_separation(const Evidence *evidence, int axis, double a, double b) {
    const Parameter *parameter = &evidence->axes[axis];
    return parameter->ordered ? (a - b) * (a - b) : fabs(a - b) > 0.5 / parameter->levels;
}

/* The logarithm of the distance to the nearest result or pending trial. */
double evidence_log_clearance(const Evidence *evidence, const double *point);
void evidence_random_point(const Evidence *evidence, Random *random, double *point);
/* A random point about `spread` away from `centre` on each axis. */
void evidence_point_near(const Evidence *evidence, Random *random, const double *centre,
                         double spread, double *point);

/* The best few points that a sampler has found, best first. */
typedef struct {
    double points[PROPOSALS_MAX][SPACE_MAX_PARAMETERS];
    double scores[PROPOSALS_MAX];
    int count;
} Proposals;

/* Keeps the point if its score is among the highest, and it is neither tried nor kept already. */
void proposals_offer(Proposals *proposals, const Evidence *evidence, const double *point,
                     double score);
