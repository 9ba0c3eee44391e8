/* Rebuilds the scheduler's memory from the database. */
#pragma once

#include "scheduler/core/step.h"

/* At start. The update's actions adopt the attempts that were running. */
bool restore_all(Scheduler *scheduler, Store *store, double now, Update *update, Error *error);
/* Loads a search that has ended, so that it can be resumed; does nothing for any other. Nothing of
 * it may be waiting for a commit. */
bool restore_ended(Scheduler *scheduler, Store *store, const char *name, Error *error);
