/* An attempt's start and end, and what becomes of its trial. */
#pragma once

#include "scheduler/core/state.h"

/* A new queued trial. Takes the params. */
Work *trial_create(Scheduler *scheduler, Search *search, int64_t number, Json *params, int repeats);
/* For a trial that isn't running. The work is freed. */
void trial_end(Scheduler *scheduler, Search *search, Work *work, TrialState state);

/* Launches it, or for an external search hands it to the oldest `ask`. */
void attempt_start(Scheduler *scheduler, Search *search, Work *work);
/* Nothing of the attempt runs any more. Takes `failure`, which may be NULL; may free the work. */
void attempt_end(Scheduler *scheduler, Search *search, Work *work, Json *failure);
void attempt_cancel(Scheduler *scheduler, Search *search, Work *work);

/* The running trial that a call is about, or NULL with the reason. */
Work *attempt_of_call(const Search *search, const Call *call, Error *error);
bool attempt_finish(Scheduler *scheduler, Search *search, Call *call, Error *error);
