/* Shows a search's progress as it goes: redrawn in place on a terminal, and elsewhere as a line
 * now and then. */
#pragma once

#include "cli/api.h"
#include "cli/screen.h"

typedef bool (*FollowUntil)(const Json *search);

/* Keeps `*search` up to date until `done` says so, across restarts of the daemon. The summary of
 * the data is printed once it is known. */
bool follow(Api *api, Screen *screen, Json **search, FollowUntil done, Error *error);
