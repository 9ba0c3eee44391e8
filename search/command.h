/* The words that start a `command` trial. A value reaches the program as text, wherever its
 * placeholder stands: bare, or inside the user's single or double quotes. */
#pragma once

#include "search/spec.h"

/* Refuses a placeholder that names nothing, and one that stands where it can't be kept as text. */
bool command_check(const Json *command, const Space *space, Error *error);
/* A list of strings, for a spec of kind SPEC_COMMAND. */
Json *command_argv(const Spec *spec, const Json *params, const char *dir, int64_t seed);
/* Whether the command holds {{trainer}}. */
bool command_sets_trainer(const Spec *spec);
