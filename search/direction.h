/* Whether a metric's name says which way is better. */
#pragma once

#include <stdbool.h>

/* False where the name doesn't settle it: it has no known word, or words of both kinds. */
bool direction_from_name(const char *metric, bool *maximize);
