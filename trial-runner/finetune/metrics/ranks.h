/* Correlations, and statistics of ranks, in which equal values share their mean rank. */
#pragma once

#include <stddef.h>

double pearson(const float *x, const float *y, size_t count);
double spearman(const float *x, const float *y, size_t count);
/* The chance that a value whose truth is 1 lies above one whose truth is 0. */
double roc_auc(const float *values, const float *truth, size_t count);
