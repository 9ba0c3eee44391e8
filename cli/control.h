/* The commands that change a search's state, or stop the daemon. */
#pragma once

#include "cli/invocation.h"

bool pause_command(Invocation *call, Error *error);
bool resume_command(Invocation *call, Error *error);
bool cancel_command(Invocation *call, Error *error);
bool rm_command(Invocation *call, Error *error);
bool shutdown_command(Invocation *call, Error *error);
