/* A Gaussian process over an Evidence's points: a Matérn 5/2 kernel with a length for each axis, a
 * constant mean, and noise. On an unordered axis, two values are 0 or 1 apart. */
#pragma once

#include "search/evidence.h"

enum { GP_MAX_POINTS = EVIDENCE_MAX_RESULTS + EVIDENCE_MAX_PENDING };

typedef struct {
    const Evidence *evidence;
    int count;
    const double *points[GP_MAX_POINTS];
    double targets[GP_MAX_POINTS];
    double sharpness[SPACE_MAX_PARAMETERS]; /* 1 / length² */
    double noise;                           /* as a share of `variance` */
    /* gp_condition sets the rest. */
    double mean, variance;
    double weights[GP_MAX_POINTS];
    double factor[GP_MAX_POINTS * GP_MAX_POINTS]; /* Cholesky's lower one, by columns */
} Gp;

typedef struct {
    double mean, deviation;
} Belief;

/* Factors the kernel matrix, and gives the mean and the variance their likeliest values. */
bool gp_condition(Gp *gp);
/* Sets `sharpness` and `noise` to their most probable values, and leaves `gp` to be conditioned. */
void gp_fit(Gp *gp);
/* `slopes` may be NULL; it gets the belief's derivative along each ordered axis. */
Belief gp_predict(const Gp *gp, const double *point, Belief *slopes);
/* The belief's mean alone, in linear time. */
double gp_mean(const Gp *gp, const double *point);
