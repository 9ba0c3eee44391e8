/* Specs, studies and replays that live until the test ends. */
#pragma once

#include <math.h>

#include "bench/search/replay.h"
#include "tests/support/support.h"

#define EXTERNAL "external: true\nobjective: loss\n"

const char *printed(Json *owned);
Spec *spec_of(const char *text);
/* Why the text, as the file s.yaml, is refused. */
const Error *refusal_of(const char *text);
Study *study_of(const char *text);
const Replay *replay_of(const char *text, const Curves *curves, int slots);

/* Starts the next planned trial, gives it these values from epoch 1, and completes it. */
int complete_trial(Study *study, const double *values, int count);
#define COMPLETE(study, ...)                                                                       \
    complete_trial(study, (const double[]){__VA_ARGS__},                                           \
                   sizeof((const double[]){__VA_ARGS__}) / sizeof(double))
int start_trial(Study *study);
int count_in(const Study *study, TrialState state);
double param_of(const Study *study, int number, const char *name);
