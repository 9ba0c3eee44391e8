/* The spec that options describe when there is no spec file. */
#pragma once

#include "cli/invocation.h"

/* As JSON text, without what overrides add. */
char *inline_spec(const Invocation *call, Error *error);
/* The name of a given option that only such a spec takes ("" for --), or NULL. */
const char *inline_spec_part(const Invocation *call);
/* The list that a,b stands for. */
Json *columns_in(const char *text);
