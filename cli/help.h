/* The help and the man page. */
#pragma once

#include "cli/invocation.h"

bool help_command(Invocation *call, Error *error);
void help_for(Screen *screen, const Command *command);
