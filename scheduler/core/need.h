/* What each trial of a search takes of the machine, and how many run at once. */
#pragma once

#include "scheduler/core/machine.h"

/* Fills in the defaults, and refuses a request that can never fit. */
bool need_of(const Machine *machine, const Spec *spec, bool can_use_gpus, Need *need, Error *error);
