/* What more training is worth, judged from every partial curve in a window. docs/methods.md gives
 * the model. */
#pragma once

#include "search/window.h"

/* Trials are judged once in each such share of their length. */
#define FORECAST_LOOK 0.1

typedef struct {
    const Window *window;
    double best;   /* the lowest loss so far */
    double margin; /* how far below it the best possible loss is taken to lie */
    double pace;   /* how fast trials close their gap, in general */
} Forecast;

Forecast forecast_make(const Window *window);
/* The gain over the best so far that the trial promises, for each epoch that it would take. */
double forecast_promise(const Forecast *forecast, int number);
/* The same for a new trial: the price of an epoch. */
double forecast_new_promise(const Forecast *forecast);
/* Where a trial with a curve is likely to end, on a scale whose order alone has meaning; lower is
 * better. */
double forecast_final(const Forecast *forecast, int number);
