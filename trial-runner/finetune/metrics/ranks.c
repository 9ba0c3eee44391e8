#include "trial-runner/finetune/metrics/ranks.h"

#include <glib.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct {
    float value;
    uint32_t place;
} Ranked;

static int by_value(const void *left, const void *right) {
    float a = ((const Ranked *)left)->value, b = ((const Ranked *)right)->value;
    return (a > b) - (a < b);
}

static double *ranks_of(const float *values, size_t count) {
    g_autofree Ranked *sorted = g_new(Ranked, count);
    double *ranks = g_new0(double, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (Ranked){isnan(values[i]) ? INFINITY : values[i], (uint32_t)i};
    qsort(sorted, count, sizeof *sorted, by_value);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && sorted[end].value == sorted[start].value)
            end++;
        for (size_t i = start; i < end; i++)
            ranks[sorted[i].place] = (double)(start + 1 + end) / 2;
    }
    return ranks;
}

static double *widened(const float *values, size_t count) {
    double *wide = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        wide[i] = values[i];
    return wide;
}

/* Frees both arrays. */
static double correlation(double *x, double *y, size_t count) {
    double x_sum = 0, y_sum = 0, xy = 0, xx = 0, yy = 0;
    for (size_t i = 0; i < count; i++) {
        x_sum += x[i];
        y_sum += y[i];
    }
    for (size_t i = 0; i < count; i++) {
        double dx = x[i] - x_sum / (double)count, dy = y[i] - y_sum / (double)count;
        xy += dx * dy;
        xx += dx * dx;
        yy += dy * dy;
    }
    g_free(x);
    g_free(y);
    return xx * yy > 0 ? CLAMP(xy / sqrt(xx * yy), -1, 1) : NAN;
}

double pearson(const float *x, const float *y, size_t count) {
    return correlation(widened(x, count), widened(y, count), count);
}

double spearman(const float *x, const float *y, size_t count) {
    return correlation(ranks_of(x, count), ranks_of(y, count), count);
}

/* The Mann-Whitney statistic, scaled. */
double roc_auc(const float *values, const float *truth, size_t count) {
    g_autofree double *ranks = ranks_of(values, count);
    double positives = 0, rank_sum = 0;
    for (size_t i = 0; i < count; i++) {
        positives += truth[i];
        rank_sum += truth[i] * ranks[i];
    }
    double pairs = positives * ((double)count - positives);
    return pairs > 0 ? (rank_sum - positives * (positives + 1) / 2) / pairs : NAN;
}
