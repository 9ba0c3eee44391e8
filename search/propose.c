#include "search/propose.h"

#include "search/improvement.h"
#include "search/surrogate.h"
#include "search/tpe.h"

enum { SCOUTED = 32 };
/* Noise, as a share of the model's variance, above which its optimum isn't worth homing in on. */
#define NOISY 0.03
#define DEVIATIONS 2
/* What a point gains, in standard deviations of all results, from being e times as far away. */
#define SPACING 0.7

/* A running trial is taken to end as predicted, which leaves nothing to gain next to it. */
static bool believe_pending(Gp *gp) {
    const Evidence *evidence = gp->evidence;
    for (int i = evidence->results; i < evidence->results + evidence->pending; i++) {
        gp->points[i] = evidence_point(evidence, i);
        gp->targets[i] = gp_predict(gp, gp->points[i], NULL).mean;
    }
    gp->count += evidence->pending;
    return evidence->pending == 0 || gp_condition(gp);
}

/* The most hopeful of a few random points. Like settings give like runs, luck included, so a point
 * also gains by being far from every trial. */
static void scout(const Gp *gp, Proposals *proposals) {
    Random random = gp->evidence->random;
    double spacing = SPACING * sqrt(gp->variance * (1 + gp->noise)), point[SPACE_MAX_PARAMETERS];
    for (int i = 0; i < SCOUTED; i++) {
        evidence_random_point(gp->evidence, &random, point);
        Belief belief = gp_predict(gp, point, NULL);
        proposals_offer(proposals, gp->evidence, point,
                        DEVIATIONS * belief.deviation - belief.mean +
                            spacing * evidence_log_clearance(gp->evidence, point));
    }
}

/* Forecasts can look smoother than they are, so with them every other trial scouts regardless. */
static bool should_scout(const Gp *gp) {
    return gp->noise > NOISY || (gp->evidence->rough && gp->evidence->trial % 2 == 0);
}

void propose(SamplerKind sampler, const Evidence *evidence, Proposals *proposals) {
    if (sampler == SAMPLER_TPE) {
        tpe_propose(evidence, proposals);
        return;
    }
    g_autofree Gp *gp = surrogate_fit(evidence);
    if (gp && believe_pending(gp))
        (sampler == SAMPLER_AUTO && should_scout(gp) ? scout : improvement_propose)(gp, proposals);
}
