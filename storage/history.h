/* Reading records back, to rebuild the scheduler's state. */
#pragma once

#include "storage/store.h"

/* SearchRecords, oldest first; checks too. */
GPtrArray *history_searches(Store *store, Error *error);
SearchRecord *history_search(Store *store, const char *name, Error *error);
void history_no_search(const char *name, Error *error);
/* False too where it can't be read; reading the search itself then gives the reason. */
bool history_is_in_state(Store *store, const char *name, SearchState state);
TrialRecord *history_trial(Store *store, int64_t search, int64_t number, Error *error);

/* The record and its CurvePoints are borrowed. */
typedef void TrialVisitor(void *context, TrialRecord *trial, const GArray *curve);
/* By rising number, from trial 0. */
bool history_trials(Store *store, int64_t search, TrialVisitor *visit, void *context, Error *error);
/* Whether any trial of the search, its own work included, is stored as running. */
bool history_has_running(Store *store, int64_t search, bool *running, Error *error);

/* The params of a search's best ranked trials, best first, as a list. */
Json *history_best_params(Store *store, const char *name, Error *error);
/* The action that the trial's latest attempt was given at an epoch (NAN: at its last one), or
 * ERROR_NOT_FOUND. The caller frees it. */
char *history_action(Store *store, const TrialRecord *trial, double epoch, Error *error);
