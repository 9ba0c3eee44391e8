/* `confirm`: the leaders trained again on fresh seeds. */
#pragma once

#include "search/study.h"

/* The leader that should be repeated next, or 0. Ask only once the search itself has ended. */
int confirm_next(const Study *study);
/* The leader with the best mean, once every repeat has ended; else 0. */
int confirm_winner(const Study *study);
/* The mean objective of a leader's repeats, once all of `confirm` has ended; else NAN. Trials with
 * a mean rank by it, ahead of all others. */
double confirm_mean(Study *study, int number);
/* NULL without repeats. Else, best first, {"trials": [{"number", "objective", "mean", "spread",
 * "seeds", "values"}], "complete", "distinct", "message"}; `spread` is a standard deviation. */
Json *confirm_json(Study *study);
