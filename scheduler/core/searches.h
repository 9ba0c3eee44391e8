/* A search's life, from its submission to its removal. */
#pragma once

#include "scheduler/core/state.h"

/* Each answers the call, at once or later, or returns false. `search` is NULL for a submission, and
 * for a search that has ended. */
bool search_submit(Scheduler *scheduler, Search *search, Call *call, Error *error);
bool search_pause(Scheduler *scheduler, Search *search, Call *call, Error *error);
bool search_resume(Scheduler *scheduler, Search *search, Call *call, Error *error);
bool search_cancel(Scheduler *scheduler, Search *search, Call *call, Error *error);
bool search_remove(Scheduler *scheduler, Search *search, Call *call, Error *error);

bool search_need(const Scheduler *scheduler, const Spec *spec, Need *need, Error *error);
void search_store_spec(Scheduler *scheduler, Search *search);
void search_answer_submitter(Scheduler *scheduler, Search *search);
void search_begin(Scheduler *scheduler, Search *search);
/* No more trials are to run: scores the winner where there is a test file, and then ends. */
void search_conclude(Scheduler *scheduler, Search *search, const char *reason);
/* Ends the trials that aren't running, and the search. */
void search_end(Scheduler *scheduler, Search *search, SearchState state, const char *reason);
/* Ends it as cancelled, and stops its running trials. */
void search_call_off(Scheduler *scheduler, Search *search);
/* Unloads it once it has ended and its last trial has exited. */
void search_retire(Scheduler *scheduler, Search *search);
