/* Writes a first spec for a data file. */
#pragma once

#include "cli/invocation.h"

bool init_command(Invocation *call, Error *error);
