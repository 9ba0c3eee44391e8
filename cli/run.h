/* The commands that start a search, or see one through. */
#pragma once

#include "cli/invocation.h"

bool run_command(Invocation *call, Error *error);
bool submit_command(Invocation *call, Error *error);
bool check_command(Invocation *call, Error *error);
bool wait_command(Invocation *call, Error *error);
