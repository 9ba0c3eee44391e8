/* Where a command's parameters go when no placeholder says, and when they may never arrive. */
#pragma once

#include "search/space.h"

/* A copy of the command. Unless a placeholder passes parameters, it has {{args}} after its last
 * program: before a filter such as `| tee log`, and inside the script of a `bash -c`. */
Json *passing_complete(const Json *command);
/* Why the program that trains may not get some parameter, or NULL. It is no reason to refuse, since
 * the program may read FTHPO_PARAMS. The caller frees it. */
char *passing_doubt(const Json *command, const Space *space);
