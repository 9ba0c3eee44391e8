#include "search/surrogate.h"

#include <float.h>
#include <string.h>

#include "search/statistics.h"

/* Fitting the kernel takes cubic time, many times over, so it sees an even sample by rank. */
enum { MOST_FITTED = 50 };

/* The share of a rough target that comes from its value; the rest comes from its rank. */
#define VALUE_SHARE 0.6
/* Losses are compressed beyond this many times the way from the best to the median. */
#define STRAIGHT_RANGE 3

static int count_finite(const double *losses, int count) {
    while (isinf(losses[count - 1]))
        count--;
    return count;
}

/* Nearly straight up to the median, and logarithmic far beyond. A failure counts as the worst. */
static void compress(const double *losses, int count, double *targets) {
    int finite = count_finite(losses, count);
    double scale = statistics_median_excess(losses, finite) + DBL_MIN;
    for (int i = 0; i < finite; i++)
        targets[i] = log1p(fmin((losses[i] - losses[0]) / scale / STRAIGHT_RANGE, 1e6));
    for (int i = finite; i < count; i++)
        targets[i] = fmax(targets[finite - 1], 0.5);
}

/* Ranks alone would blow up the noise among runs that all learned nothing; values alone would hide
 * the way out of a bad region. Values count only down from the median. */
static void blend(const double *losses, int count, double *targets) {
    double values[EVIDENCE_MAX_RESULTS] = {0};
    double middle = losses[MIN(count / 2, count_finite(losses, count) - 1)];
    for (int i = 0; i < count; i++)
        values[i] = fmin(losses[i], middle);
    double deviation = statistics_deviation(values, count) + DBL_EPSILON;
    memcpy(targets, losses, count * sizeof *targets);
    statistics_normal_scores(targets, count);
    for (int i = 0; i < count; i++)
        targets[i] += VALUE_SHARE * ((values[i] - middle) / deviation - targets[i]);
}

static void take_points(Gp *gp, const double *targets, int count) {
    gp->count = count;
    for (int i = 0; i < count; i++) {
        int index = i * gp->evidence->results / count;
        gp->points[i] = evidence_point(gp->evidence, index);
        gp->targets[i] = targets[index];
    }
}

Gp *surrogate_fit(const Evidence *evidence) {
    double targets[EVIDENCE_MAX_RESULTS] = {0};
    (evidence->rough ? blend : compress)(evidence->losses, evidence->results, targets);
    g_autofree Gp *gp = g_new(Gp, 1);
    gp->evidence = evidence;
    take_points(gp, targets, MIN(evidence->results, MOST_FITTED));
    gp_fit(gp);
    take_points(gp, targets, evidence->results);
    return gp_condition(gp) ? g_steal_pointer(&gp) : NULL;
}
