/* What only the scheduler's memory knows, for the API. */
#pragma once

#include "scheduler/core/step.h"

/* `held` says why nothing can be stored, or is NULL. */
void live_search(Scheduler *scheduler, const char *name, const char *held, Json *shown);
/* Returns the attempt that is running; its search is 0 where none is. */
AttemptId live_trial(Scheduler *scheduler, const char *search, Json *shown);
/* 0 where only the database knows. */
int64_t live_rank(const Scheduler *scheduler, const char *search, int64_t number);
Json *live_machine(Scheduler *scheduler, const char *held);
/* Whether any search is under way, or has a trial that still runs. */
bool live_is_busy(const Scheduler *scheduler);
