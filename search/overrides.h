/* Changes to a spec from the command line, such as "finetune.model=scratch". */
#pragma once

#include "common/json.h"

/* `overrides` is a list of strings, or NULL. */
bool overrides_apply(Json *document, const Json *overrides, Error *error);
/* The override that set the dotted key `field`, or a key above it; else NULL. */
const char *overrides_find(const Json *overrides, const char *field);
/* The mapping under `key`, made if need be; the short form of `objective` is spelled out. */
Json *overrides_mapping(Json *parent, const char *key);
