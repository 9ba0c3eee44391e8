/* Prints a trial's output. */
#pragma once

#include "cli/invocation.h"

bool logs_command(Invocation *call, Error *error);
