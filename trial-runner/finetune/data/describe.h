/* The trainer's `describe` mode, from which `fthpo init` proposes a spec. */
#pragma once

#include "common/json.h"

/* {"header", "columns": [{"name", "values", "distinct", "mean_bytes", "numeric", "binary"}]}, over
 * the cells that aren't empty. `binary` is for a column of 0 and 1 alone. Where the first row looks
 * like data, `header` is false and the names are numbers from 1. */
Json *describe_file(const char *path, Error *error);
