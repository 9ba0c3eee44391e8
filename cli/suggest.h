/* Names what a mistyped word may have meant. */
#pragma once

#include "common/error.h"

/* Appends "; did you mean X?" and returns true, where `word` looks like a slip for a candidate. */
bool suggest(Error *error, const char *word, const GPtrArray *candidates);
