/* When failures say that a search can't succeed. */
#pragma once

#include "search/space.h"
#include "storage/records.h"

typedef struct Doubts Doubts;

Doubts *doubts_new(const Space *space);
void doubts_free(Doubts *doubts);

/* A trial has reported the objective at this epoch; INFINITY for one that has completed. */
void doubts_note_progress(Doubts *doubts, double epoch);
void doubts_note_failure(Doubts *doubts, const TrialRecord *trial);
/* Forgets the failures, for a user who has mended their cause. */
void doubts_forgive(Doubts *doubts);

/* Whether to start no more, given the trials still running and whether any trial is ranked. Where
 * none is running, the search has failed, for the reason returned. */
const char *doubts_halt(const Doubts *doubts, int running, bool has_result);
