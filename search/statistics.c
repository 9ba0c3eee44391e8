#include "search/statistics.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

static int compare_doubles(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

void statistics_sort(double *values, int count) {
    qsort(values, count, sizeof *values, compare_doubles);
}

double statistics_mean(const double *values, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i];
    return sum / count;
}

double statistics_deviation(const double *values, int count) {
    double mean = statistics_mean(values, count), squares = 0;
    for (int i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return count > 1 ? sqrt(squares / (count - 1)) : 0;
}

/* Tukey's lambda distribution, which at 0.14 is the normal one to about two digits. */
static double normal_quantile(double share) {
    return 4.91 * (pow(share, 0.14) - pow(1 - share, 0.14));
}

void statistics_normal_scores(double *values, int count) {
    g_autofree double *given = g_memdup2(values, count * sizeof *values);
    for (int i = 0; i < count; i++) {
        int twice_rank = 0;
        for (int j = 0; j < count; j++)
            twice_rank += (given[j] < given[i]) + (given[j] <= given[i]);
        values[i] = normal_quantile(twice_rank / (2.0 * count));
    }
}

double statistics_median_excess(const double *sorted, int count) {
    int middle = count / 2;
    while (middle + 1 < count && sorted[middle] == sorted[0])
        middle++;
    return count > 0 ? fmin(sorted[middle] - sorted[0], G_MAXDOUBLE) : 0;
}
