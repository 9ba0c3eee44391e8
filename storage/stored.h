/* Reading records back. */
#pragma once

#include "storage/store.h"

/* SearchRecords, oldest first; checks too. */
GPtrArray *stored_searches(Store *store, Error *error);
SearchRecord *stored_search(Store *store, const char *name, Error *error);
void stored_lacks_search(const char *name, Error *error);
/* False too where it can't be read; reading the search itself then gives the reason. */
bool stored_is_in_state(Store *store, const char *name, SearchState state);
TrialRecord *stored_trial(Store *store, int64_t search, int64_t number, Error *error);

/* The record and its CurvePoints are borrowed. */
typedef void TrialVisitor(void *context, TrialRecord *trial, const GArray *curve);
/* By rising number, from trial 0. */
bool stored_trials(Store *store, int64_t search, TrialVisitor *visit, void *context, Error *error);
/* Whether any trial of the search, its own work included, is stored as running. */
bool stored_has_running(Store *store, int64_t search, bool *running, Error *error);

/* The params of a search's best ranked trials, best first, as a list. */
Json *stored_best_params(Store *store, const char *name, Error *error);
/* The action that the trial's latest attempt was given at an epoch (NAN: at its last one), or
 * ERROR_NOT_FOUND. The caller frees it. */
char *stored_action(Store *store, const TrialRecord *trial, double epoch, Error *error);
