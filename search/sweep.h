/* Weights & Biases sweep files, as specs. */
#pragma once

#include "common/json.h"

bool sweep_is(const Json *document);
/* The spec that does what the sweep asks. A key that can't be honoured is refused. */
Json *sweep_to_spec(Json *sweep, Error *error);
/* The sweep's key from which a spec's dotted key came. The caller frees it. */
char *sweep_key(const char *field);
