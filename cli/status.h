/* The commands that show the state of things. */
#pragma once

#include "cli/invocation.h"

bool status_command(Invocation *call, Error *error);
bool show_command(Invocation *call, Error *error);
bool best_command(Invocation *call, Error *error);
