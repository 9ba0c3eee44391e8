/* The settings that a search's trials can have, as far as they matter to `prepare`. */
#pragma once

#include "common/finetune_settings.h"

enum { MOST_VARIANTS = 64 };

/* An array of parameter objects, one for each combination of the choices that shape the data.
 * `space` is finetune.json's. */
Json *variants_list(const Json *space, Error *error);
/* The values that a setting takes in trials: its choices, or its bounds, or else what the block
 * gives, which is null where the block gives nothing. The caller owns the array. */
Json *variants_values(const Json *block, const Json *space, const char *name);
