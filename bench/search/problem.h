/* Something to search, with a known best, on which a method can be scored. */
#pragma once

#include "bench/search/replay.h"

typedef struct {
    char *name;
    Json *space;
    bool maximize;
    double best; /* a regret of 0 */
    double
        typical; /* a regret of 1, where it is capped; NAN for a regret in the objective's units */
    Curves curves;
    GDestroyNotify free_data;
} Problem;

/* Each adds Problems to a list from problems_new. */
GPtrArray *problems_new(void);
/* Every table of real curves in the folder. */
/* Each curve is cut down to `epochs` evenly spaced points. */
bool problems_add_tables(GPtrArray *problems, const char *folder, int epochs, Error *error);
/* Made-up fine-tuning runs, with slow starters, overfitting, noise and divergence. */
void problems_add_synthetic(GPtrArray *problems);
/* Branin, Hartmann-3 and Hartmann-6 from functions.json, with one report a trial. */
bool problems_add_functions(GPtrArray *problems, const char *path, Error *error);

/* Sets `best` and `typical` from the scores of a fair sample of runs, and sorts them. */
void problem_set_scale(Problem *problem, double *scores, int count);
double problem_regret(const Problem *problem, double value);
