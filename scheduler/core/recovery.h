/* Attempts whose runner or client has gone without finishing them. */
#pragma once

#include "scheduler/core/state.h"

void recovery_runner_gone(Scheduler *scheduler, const Event *event);
/* Starts the recoveries that are due, and ends external trials that have been silent too long. */
void recovery_tick(Scheduler *scheduler, Search *search);
