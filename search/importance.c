/* A parameter's importance is its total effect (Sobol's index, by Jansen's estimator) on a Gaussian
 * process that is fitted to the trials' ranks. */
#include "search/insight.h"

#include "search/statistics.h"
#include "search/surrogate.h"

enum { PREDICTIONS = 1200, FEWEST_PAIRS = 24 };

static void measure_effects(const Gp *gp, double *effects) {
    const Evidence *evidence = gp->evidence;
    Random random = 1;
    for (int pair = 0; pair < MAX(FEWEST_PAIRS, PREDICTIONS / (evidence->dimensions + 1)); pair++) {
        double point[SPACE_MAX_PARAMETERS], other[SPACE_MAX_PARAMETERS];
        evidence_random_point(evidence, &random, point);
        evidence_random_point(evidence, &random, other);
        double base = gp_mean(gp, point);
        for (int d = 0; d < evidence->dimensions; d++) {
            double kept = point[d];
            point[d] = other[d];
            effects[d] += pow(gp_mean(gp, point) - base, 2);
            point[d] = kept;
        }
    }
}

static Json *shares_by_size(const Space *space, double *effects) {
    Json *shares = json_object();
    double total = 0;
    for (int d = 0; d < space->count; d++)
        total += effects[d];
    for (int place = 0; total > 0 && place < space->count; place++) {
        int largest = 0;
        for (int d = 1; d < space->count; d++)
            largest = effects[d] > effects[largest] ? d : largest;
        json_set_number(shares, space->parameters[largest].name, effects[largest] / total);
        effects[largest] = -1;
    }
    return shares;
}

Json *insight_importance(Study *study) {
    Window window;
    window_open(&window, study);
    g_autoptr(Evidence) evidence = evidence_gather(&window);
    if (evidence && !evidence->rough) {
        statistics_normal_scores(evidence->losses, evidence->results);
        evidence->rough = true;
    }
    g_autofree Gp *gp = evidence ? surrogate_fit(evidence) : NULL;
    double effects[SPACE_MAX_PARAMETERS] = {0};
    if (gp)
        measure_effects(gp, effects);
    return shares_by_size(&study->spec->space, effects);
}
