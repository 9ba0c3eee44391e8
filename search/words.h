/* Parameters as the words of a command line. Each function adds strings that `words` owns. */
#pragma once

#include "common/json.h"

/* One word, or one for each item of a list. */
void words_add_value(GPtrArray *words, const Json *value);
/* --name value, for each parameter. */
void words_add_flags(GPtrArray *words, const Json *params);
/* name=value, for each parameter, quoted by Hydra's rules. */
void words_add_overrides(GPtrArray *words, const Json *params);
