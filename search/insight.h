/* What a search's history tells its user. */
#pragma once

#include "search/study.h"

/* A list of {"kind", "message"}: frozen_metric, best_cut_short, parameters_ignored and
 * best_at_edge. */
Json *insight_warnings(Study *study);
/* Each parameter's share of the differences between trials, as an object whose values sum to 1,
 * largest first; empty while there are too few results. Takes milliseconds, so ask on demand. */
Json *insight_importance(Study *study);
double insight_epochs_trained(const Study *study);
/* The epochs that pruned and paused trials would have needed to finish. */
double insight_epochs_saved(Study *study);
/* An estimate of the share of the search's work that is done, from 0 to 1; NAN where only a
 * `target` ends it. */
double insight_fraction_done(Study *study);
