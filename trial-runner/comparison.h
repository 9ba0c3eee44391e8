/* Compares a rerun's metrics with the original trial's. */
#pragma once

#include "common/json.h"

typedef struct {
    int compared, different;
} Comparison;

/* Both are arrays of {"epoch", "metrics"}; in `again`, a later entry overrides an earlier one of
 * the same epoch. Values must be equal to the last bit; timings are left out. Appends a table of
 * the objective and of whatever differs. */
Comparison compare_epochs(const Json *original, const Json *again, const char *objective,
                          GString *table);
/* Whether two epochs are one, but for rounding. */
bool same_epoch(double a, double b);
