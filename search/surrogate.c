#include "search/surrogate.h"

#include <string.h>

#include "search/statistics.h"

/* Fitting the kernel takes cubic time, many times over, so it sees an even sample by rank. */
enum { MOST_FITTED = 50 };

/* Nearly straight up to the median, and logarithmic far beyond. A failure counts as the worst. */
static void compress(double *losses, int count) {
    int finite = count;
    while (isinf(losses[finite - 1]))
        finite--;
    int middle = finite / 2;
    while (middle + 1 < finite && losses[middle] == losses[0])
        middle++;
    double best = losses[0], scale = 3 * (losses[middle] / 2 - best / 2) * 2;
    for (int i = 0; i < count; i++)
        losses[i] = i >= finite ? fmax(losses[finite - 1], 0.5)
                    : scale > 0 ? log1p(fmin((losses[i] - best) / scale, 1e6))
                                : 0;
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
    double targets[EVIDENCE_MAX_RESULTS];
    memcpy(targets, evidence->losses, evidence->results * sizeof *targets);
    (evidence->ordinal ? statistics_normal_scores : compress)(targets, evidence->results);
    g_autofree Gp *gp = g_new(Gp, 1);
    gp->evidence = evidence;
    take_points(gp, targets, MIN(evidence->results, MOST_FITTED));
    gp_fit(gp);
    take_points(gp, targets, evidence->results);
    return gp_condition(gp) ? g_steal_pointer(&gp) : NULL;
}
