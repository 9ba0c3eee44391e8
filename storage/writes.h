/* Changes to store, gathered in order and committed together. */
#pragma once

#include "storage/store.h"

typedef struct Writes Writes;

typedef struct {
    int64_t attempt;
    double epoch;
    double value; /* of the objective; NAN without a finite one */
    bool ranked;
    const char *action; /* a constant */
    const Json *metrics;
} Report;

Writes *writes_new(void);
void writes_free(Writes *writes);
bool writes_empty(const Writes *writes);

void writes_search(Writes *writes, SearchRecord *search);
void writes_trial(Writes *writes, TrialRecord *trial);
/* Merges with an earlier report of the same epoch. */
void writes_report(Writes *writes, const TrialRecord *trial, const Report *report);
/* Epoch 0 is a fresh start, which keeps none. */
void writes_drop_reports_after(Writes *writes, const TrialRecord *trial, double epoch);
/* These two are for trials that have ended, whose records are no longer in memory. */
void writes_weights_gone(Writes *writes, int64_t search, int64_t number);
void writes_confirmed(Writes *writes, int64_t search, int64_t number, double score);
/* Every confirmed trial ranks by its own objective again. */
void writes_unconfirmed(Writes *writes, int64_t search, bool maximize);
/* Every trial that hasn't ended, of a search that can't be loaded. */
void writes_cancel_trials(Writes *writes, int64_t search);
void writes_remove_search(Writes *writes, int64_t search);

/* All of them reach the disk and the list is emptied; or none does, and it stays as it was. */
bool writes_commit(Writes *writes, Store *store, Error *error);
