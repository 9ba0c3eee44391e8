/* Small statistics on arrays of numbers. */
#pragma once

void statistics_sort(double *values, int count);
double statistics_mean(const double *values, int count);
/* The sample's standard deviation; 0 for fewer than two values. */
double statistics_deviation(const double *values, int count);
/* Replaces each value by the normal quantile of its rank. Equal values share one. */
void statistics_normal_scores(double *values, int count);
