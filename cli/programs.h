/* The commands that turn into another of fthpo's programs. They return only on failure. */
#pragma once

#include "cli/invocation.h"

bool serve_command(Invocation *call, Error *error);
bool rerun_command(Invocation *call, Error *error);
