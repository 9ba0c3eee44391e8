/* Fills a Spec from its document, and checks what the table of keys can't. */
#pragma once

#include "search/spec.h"

/* Errors have the dotted key as their field, and don't name it in their message. */
bool spec_rules_apply(Spec *spec, const Json *defaults, Error *error);
/* Reads the document's `objective` again. */
bool spec_rules_objective(Spec *spec, Error *error);
