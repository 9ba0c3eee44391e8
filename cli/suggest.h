/* Adds the way out to an error's message. */
#pragma once

#include "common/error.h"

/* Returns false, like the functions that set an error. */
bool error_append(Error *error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Appends "; did you mean X?" and returns true, where `word` looks like a slip for a candidate. */
bool suggest(Error *error, const char *word, const GPtrArray *candidates);
