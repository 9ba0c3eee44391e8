/* What a running attempt tells the daemon. Each answers the call, or returns false. */
#pragma once

#include "scheduler/core/state.h"

enum { MOST_METRICS = 1000, LONGEST_METRIC_NAME = 256, MOST_REPORTS = 100000 };

bool take_report(Scheduler *scheduler, Search *search, Call *call, Error *error);
bool take_progress(Scheduler *scheduler, Search *search, Call *call, Error *error);
bool take_notes(Scheduler *scheduler, Search *search, Call *call, Error *error);
