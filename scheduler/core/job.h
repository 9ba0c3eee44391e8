/* An attempt as its runner needs it: job.json (see docs/protocols.md). */
#pragma once

#include "scheduler/core/state.h"

/* An action of this kind that carries the attempt's job. */
Action job_action(const Scheduler *scheduler, const Search *search, const Work *work,
                  ActionKind kind);
