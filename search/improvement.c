#include "search/improvement.h"

#include <nlopt.h>

enum {
    RANDOM_CANDIDATES = 128,
    NEAR_CANDIDATES = 64,
    CENTRES = 4,
    CLIMBS = 3,
    CLIMB_EVALUATIONS = 30
};

typedef struct {
    const Gp *gp;
    double best; /* the lowest mean at a point that has been tried */
} Goal;

/* log(z Φ(z) + φ(z)) and its derivative. Far below 0, where both terms vanish, by its asymptote. */
static double log_unit_improvement(double z, double *slope) {
    if (z < -20) {
        *slope = -z - 2 / z;
        return -z * z / 2 - log(z * z * sqrt(2 * G_PI));
    }
    double below = erfc(-z / G_SQRT2) / 2, value = z * below + exp(-z * z / 2) / sqrt(2 * G_PI);
    *slope = below / value;
    return log(value);
}

/* In logarithms, because the improvement itself is flat 0 almost everywhere (Ament et al., 2023).
 */
static double log_improvement(unsigned dimensions, const double *point, double *gradient,
                              void *data) {
    const Goal *goal = data;
    Belief slopes[SPACE_MAX_PARAMETERS];
    Belief belief = gp_predict(goal->gp, point, gradient ? slopes : NULL);
    double z = (goal->best - belief.mean) / belief.deviation, slope;
    double value = log(belief.deviation) + log_unit_improvement(z, &slope);
    for (unsigned d = 0; gradient && d < dimensions; d++)
        gradient[d] =
            (slopes[d].deviation * (1 - slope * z) - slope * slopes[d].mean) / belief.deviation;
    return value;
}

static void offer(Goal *goal, Proposals *proposals, const double *point) {
    const Evidence *evidence = goal->gp->evidence;
    proposals_offer(proposals, evidence, point,
                    log_improvement(evidence->dimensions, point, NULL, goal));
}

/* Follows the gradient along the continuous axes, and along those with many levels. */
static void climb(Goal *goal, Proposals *proposals, double *point) {
    const Evidence *evidence = goal->gp->evidence;
    nlopt_opt optimiser = nlopt_create(NLOPT_LD_LBFGS, evidence->dimensions);
    bool can_move = false;
    for (int d = 0; d < evidence->dimensions; d++) {
        bool moves = evidence->axes[d].ordered && evidence->axes[d].levels > 16;
        nlopt_set_lower_bound(optimiser, d, moves ? 0 : point[d]);
        nlopt_set_upper_bound(optimiser, d, moves ? 1 : point[d]);
        can_move |= moves;
    }
    nlopt_set_max_objective(optimiser, log_improvement, goal);
    nlopt_set_maxeval(optimiser, CLIMB_EVALUATIONS);
    nlopt_set_ftol_abs(optimiser, 1e-3);
    double highest;
    if (can_move)
        nlopt_optimize(optimiser, point, &highest);
    nlopt_destroy(optimiser);
    for (int d = 0; d < evidence->dimensions; d++)
        point[d] = parameter_snap(&evidence->axes[d], point[d]);
    offer(goal, proposals, point);
}

static double lowest_mean(const Gp *gp) {
    double lowest = INFINITY;
    for (int i = 0; i < gp->count; i++)
        lowest = fmin(lowest, gp->targets[i] - gp->noise * gp->weights[i]);
    return lowest;
}

static void search_from(Goal *goal, Proposals *proposals, Random *random, bool near) {
    const Evidence *evidence = goal->gp->evidence;
    Proposals starts = {.count = 0};
    double point[SPACE_MAX_PARAMETERS];
    for (int i = 0; i < (near ? NEAR_CANDIDATES : RANDOM_CANDIDATES); i++) {
        if (near)
            evidence_point_near(evidence, random, evidence_point(evidence, i % CENTRES),
                                0.3 * pow(0.01, random_uniform(random)), point);
        else
            evidence_random_point(evidence, random, point);
        offer(goal, &starts, point);
    }
    for (int i = 0; i < starts.count; i++) {
        proposals_offer(proposals, evidence, starts.points[i], starts.scores[i]);
        if (i < CLIMBS - near)
            climb(goal, proposals, starts.points[i]);
    }
}

void improvement_propose(const Gp *gp, Proposals *proposals) {
    Goal goal = {gp, lowest_mean(gp)};
    Random random = gp->evidence->random;
    search_from(&goal, proposals, &random, false);
    search_from(&goal, proposals, &random, true);
}
