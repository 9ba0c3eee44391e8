/* Writes a search's trials to a file or the standard output. */
#pragma once

#include "cli/invocation.h"

bool export_command(Invocation *call, Error *error);
