/* The space of a search that uses the built-in trainer. */
#pragma once

#include "search/spec.h"

/* Gives a document with no `space` one that suits its model, and the usual settings to try first.
 * A setting that the `finetune` block fixes is not searched. */
void finetune_space_add_default(Json *document);
/* Checks the `finetune` block, and that the space gives its settings values that they can take. */
bool finetune_space_check(const Spec *spec, Error *error);
