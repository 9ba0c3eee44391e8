#include "search/gp.h"

#include <lapacke.h>
#include <nlopt.h>
#include <string.h>

enum { FIT_EVALUATIONS = 24 };
#define SQRT_5 2.2360679774997896
#define LEAST_NOISE 1e-10

/* `slope` gets the derivative by the squared distance. */
static double kernel(const Gp *gp, const double *a, const double *b, double *slope) {
    double squared = 0;
    for (int d = 0; d < gp->evidence->dimensions; d++)
        squared += gp->sharpness[d] * evidence_separation(gp->evidence, d, a[d], b[d]);
    double scaled = SQRT_5 * sqrt(squared), decay = exp(-scaled);
    *slope = -5.0 / 6 * (1 + scaled) * decay;
    return (1 + scaled + scaled * scaled / 3) * decay;
}

static double dot(const double *a, const double *b, int count) {
    double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* These two take most of a suggestion's time, and the reference BLAS doesn't vectorise them. */
static void solve_forward(const Gp *gp, double *vector) {
    for (int j = 0; j < gp->count; j++) {
        const double *column = gp->factor + (size_t)j * gp->count;
        double solved = vector[j] /= column[j];
#pragma omp simd
        for (int i = j + 1; i < gp->count; i++)
            vector[i] -= solved * column[i];
    }
}

static void solve_backward(const Gp *gp, double *vector) {
    for (int j = gp->count - 1; j >= 0; j--) {
        const double *column = gp->factor + (size_t)j * gp->count;
        vector[j] =
            (vector[j] - dot(column + j + 1, vector + j + 1, gp->count - j - 1)) / column[j];
    }
}

/* The unused upper triangle keeps each pair's slope, for the likelihood's gradient. */
static bool factorise(Gp *gp) {
    int n = gp->count;
    for (int j = 0; j < n; j++) {
        gp->factor[j * n + j] = 1 + gp->noise;
        for (int i = j + 1; i < n; i++)
            gp->factor[j * n + i] =
                kernel(gp, gp->points[i], gp->points[j], &gp->factor[i * n + j]);
    }
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, gp->factor, n) == 0;
}

bool gp_condition(Gp *gp) {
    if (!factorise(gp))
        return false;
    double ones[GP_MAX_POINTS], *weights = gp->weights;
    for (int i = 0; i < gp->count; i++) {
        ones[i] = 1;
        weights[i] = gp->targets[i];
    }
    solve_forward(gp, ones);
    solve_forward(gp, weights);
    gp->mean = dot(ones, weights, gp->count) / dot(ones, ones, gp->count);
    for (int i = 0; i < gp->count; i++)
        weights[i] -= gp->mean * ones[i];
    gp->variance = dot(weights, weights, gp->count) / gp->count + 1e-12;
    solve_backward(gp, weights);
    return true;
}

/* The logarithms of the lengths and, last, of the noise, have normal priors. Rough losses are
 * expected to be noisy, and to show only broad trends. */
static Belief prior(const Gp *gp, int index) {
    bool rough = gp->evidence->rough;
    double diagonal = sqrt(gp->evidence->dimensions);
    if (index < gp->evidence->dimensions)
        return rough ? (Belief){log(0.3 * diagonal), 1} : (Belief){log(0.2 * diagonal), 0.7};
    return rough ? (Belief){log(0.2), 1.5} : (Belief){log(1e-4), 4};
}

static void set_logarithms(Gp *gp, const double *logarithms) {
    for (int d = 0; d < gp->evidence->dimensions; d++)
        gp->sharpness[d] = exp(-2 * logarithms[d]);
    gp->noise = exp(logarithms[gp->evidence->dimensions]);
}

/* Turns the factor into the inverse. */
static void add_likelihood_gradient(Gp *gp, double *gradient) {
    int n = gp->count, dimensions = gp->evidence->dimensions;
    LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'L', n, gp->factor, n);
    for (int j = 0; j < n; j++) {
        double weight = gp->weights[j] / gp->variance;
        gradient[dimensions] += gp->noise * (gp->factor[j * n + j] - weight * gp->weights[j]) / 2;
        for (int i = j + 1; i < n; i++) {
            double pull =
                -2 * (gp->factor[j * n + i] - weight * gp->weights[i]) * gp->factor[i * n + j];
            for (int d = 0; d < dimensions; d++)
                gradient[d] +=
                    pull * gp->sharpness[d] *
                    evidence_separation(gp->evidence, d, gp->points[i][d], gp->points[j][d]);
        }
    }
}

/* The negative logarithm of the posterior. */
static double surprise(unsigned count, const double *logarithms, double *gradient, void *data) {
    Gp *gp = data;
    double total = 0;
    for (unsigned i = 0; i < count; i++) {
        Belief belief = prior(gp, (int)i);
        double score = (logarithms[i] - belief.mean) / belief.deviation;
        total += score * score / 2;
        if (gradient)
            gradient[i] = score / belief.deviation;
    }
    set_logarithms(gp, logarithms);
    if (!gp_condition(gp))
        return total + 1e6;
    total += gp->count * log(gp->variance) / 2;
    for (int i = 0; i < gp->count; i++)
        total += log(gp->factor[i * gp->count + i]);
    if (gradient)
        add_likelihood_gradient(gp, gradient);
    return total;
}

void gp_fit(Gp *gp) {
    int count = gp->evidence->dimensions + 1;
    double logarithms[SPACE_MAX_PARAMETERS + 1], least;
    for (int i = 0; i < count; i++)
        logarithms[i] = prior(gp, i).mean;
    nlopt_opt optimiser = nlopt_create(NLOPT_LD_LBFGS, count);
    nlopt_set_lower_bounds1(optimiser, log(0.01));
    nlopt_set_upper_bounds1(optimiser, log(100));
    nlopt_set_lower_bound(optimiser, count - 1, log(LEAST_NOISE));
    nlopt_set_min_objective(optimiser, surprise, gp);
    nlopt_set_maxeval(optimiser, FIT_EVALUATIONS);
    nlopt_set_ftol_abs(optimiser, 0.03);
    nlopt_optimize(optimiser, logarithms, &least);
    nlopt_destroy(optimiser);
    set_logarithms(gp, logarithms);
}

Belief gp_predict(const Gp *gp, const double *point, Belief *slopes) {
    double likeness[GP_MAX_POINTS], slope[GP_MAX_POINTS];
    for (int i = 0; i < gp->count; i++)
        likeness[i] = kernel(gp, point, gp->points[i], &slope[i]);
    Belief belief = {.mean = gp->mean + dot(likeness, gp->weights, gp->count)};
    solve_forward(gp, likeness);
    belief.deviation = sqrt(gp->variance * fmax(1 - dot(likeness, likeness, gp->count), 1e-14));
    if (!slopes)
        return belief;
    solve_backward(gp, likeness);
    for (int d = 0; d < gp->evidence->dimensions; d++) {
        slopes[d] = (Belief){0};
        for (int i = 0; gp->evidence->axes[d].ordered && i < gp->count; i++) {
            double change = 2 * slope[i] * gp->sharpness[d] * (point[d] - gp->points[i][d]);
            slopes[d].mean += change * gp->weights[i];
            slopes[d].deviation -= change * likeness[i] * gp->variance / belief.deviation;
        }
    }
    return belief;
}

double gp_mean(const Gp *gp, const double *point) {
    double mean = gp->mean, slope;
    for (int i = 0; i < gp->count; i++)
        mean += gp->weights[i] * kernel(gp, point, gp->points[i], &slope);
    return mean;
}
