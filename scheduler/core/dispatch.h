/* Gives free resources to searches, the least served first. A search that is short of cores or
 * GPUs keeps those behind it from taking any, so a large trial isn't starved by small ones. */
#pragma once

#include "scheduler/core/state.h"

void dispatch(Scheduler *scheduler);
void dispatch_planned(Scheduler *scheduler, const Event *event);
bool dispatch_ask(Scheduler *scheduler, Search *search, Call *call, Error *error);
