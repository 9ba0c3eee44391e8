/* Leads the user to the progress page, logged in. */
#pragma once

#include "cli/invocation.h"

bool open_command(Invocation *call, Error *error);
