/* One search's history, in memory. The caller records what happens through the setters, and calls
 * the same ones, in any order across trials, to rebuild it after a restart: plan.h, standings.h
 * and insight.h decide from this history and the spec's seed alone. Trials count from 1. */
#pragma once

#include "search/spec.h"
#include "search/trial.h"

typedef struct Study Study;

/* `spec` outlives the study. Its objective must be set before the first report. */
Study *study_new(const Spec *spec);
void study_free(Study *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Study, study_free)

/* Adds a queued trial and returns its number; 0 where `params` aren't in the space. */
int study_add(Study *study, const Json *params, int repeats);
/* Records the objective at an epoch, replacing an equal epoch's. Ignores a non-finite value. */
void study_report(Study *study, int number, double epoch, double value);
/* Drops the points after `epoch`, for an attempt that starts there. */
void study_truncate(Study *study, int number, double epoch);
void study_set_state(Study *study, int number, TrialState state, FailureKind failure);
/* A report's `epochs` and `resumable`; a length of 0 leaves it as it was. An external search's
 * trials are as resumable as the spec says. */
void study_set_length(Study *study, int number, double epochs);
void study_set_resumable(Study *study, int number, bool resumable);
/* 0 once the checkpoint is deleted. For a paused external trial, its last epoch. */
void study_set_checkpoint(Study *study, int number, double epoch);
void study_set_has_weights(Study *study, int number, bool has_weights);
/* Measured costs, from any trial: saving a checkpoint, and training for one epoch. Optional. */
void study_note_save_cost(Study *study, double save_s);
void study_note_epoch_cost(Study *study, double epoch_s);
/* How long the search has been running, for `max_time`; set it before a verdict or a plan. */
void study_set_elapsed(Study *study, double elapsed_s);
/* A result of the search that `start_from` names, before any trial. Offer them best first: only
 * the first few hundred that fit this space are kept, and only their order counts. */
void study_add_prior(Study *study, const Json *params);

int study_count(const Study *study);
/* Without the repeats of `confirm`, which are outside the budget. */
int study_originals(const Study *study);
/* Valid until the next study_add. */
const Trial *study_trial(const Study *study, int number);
Json *study_params(const Study *study, int number);
int64_t study_seed(const Study *study, int number);
