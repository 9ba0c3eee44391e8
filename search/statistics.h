/* Small statistics on arrays of numbers. */
#pragma once

void statistics_sort(double *values, int count);
double statistics_mean(const double *values, int count);
/* The sample's standard deviation; 0 for fewer than two values. */
double statistics_deviation(const double *values, int count);
/* Replaces each value by the normal quantile of its rank. Equal values share one. */
void statistics_normal_scores(double *values, int count);
/* How far the median of sorted, finite values lies above the least; where they are equal, how far
 * the next larger value does. 0 only where all are equal. */
double statistics_median_excess(const double *sorted, int count);
