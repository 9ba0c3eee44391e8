/* The ways in which one cell can spell a label. Each takes text with no space at its ends. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A finite decimal number, with a point or a comma before its fraction. */
bool cell_number(const char *cell, double *number);
bool cell_whole_number(const char *cell, double *number);
/* What programs write for a missing number: NaN, NA, null and the like. */
bool cell_is_missing_number(const char *cell);
/* 1 for 1, true, yes and x; 0 for 0, false, no and an empty cell; -1 for anything else. */
int cell_flag(const char *cell);

/* The items of a list as JSON, Python or NumPy print one: ["a", "b"], ('a',), [4 27]. NULL where
 * the cell is no such list. `is_plain` says whether it could be a name, such as [MASK]. */
GPtrArray *cell_bracketed_items(const char *cell, bool *is_plain);
/* The items between separators, without empty ones. */
GPtrArray *cell_separated_items(const char *cell, char separator);
