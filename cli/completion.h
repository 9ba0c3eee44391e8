/* Completion scripts for bash and zsh. */
#pragma once

#include "cli/invocation.h"

bool completion_command(Invocation *call, Error *error);
