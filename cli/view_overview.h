/* Draws the machine's devices and the list of searches. */
#pragma once

#include "cli/screen.h"
#include "common/json.h"

/* Shows the newest `most` of `searches`, which is a list. */
void view_overview(Screen *screen, const Json *machine, const Json *searches, int64_t most);
