/* Finds the search or the trial that the user means. */
#pragma once

#include "cli/invocation.h"

/* The latest search where `name` is NULL. */
Json *lookup_search(Api *api, const char *name, Error *error);
/* From the operands [SEARCH] TRIAL. The caller frees `*search`, on failure too. */
bool lookup_trial_number(const Invocation *call, Json **search, int64_t *number, Error *error);
Json *lookup_trial(const Invocation *call, Json **search, Error *error);
/* The winner, which `search` owns. */
const Json *lookup_winner(const Json *search, Error *error);

const char *search_name(const Json *search);
/* Such as /searches/NAME/pause, for the tail "/pause". */
char *search_path(const Json *search, const char *tail);
/* Of a search or a trial. */
bool state_is(const Json *subject, const char *state);
bool search_has_ended(const Json *search);
