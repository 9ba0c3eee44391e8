/* What more training is worth, judged from every partial curve in a window. docs/methods.md gives
 * the model. */
#pragma once

#include "search/window.h"

/* Trials are judged once in each tenth of their length; a little under, to allow for rounding. */
#define FORECAST_LOOK 0.0999

typedef struct {
    const Window *window;
    double best;   /* the lowest loss so far */
    double margin; /* how far below it the lowest possible loss is taken to lie */
    /* Over the trials that went on after their first look: how far their gaps closed in all, and
     * the logarithms of how much longer they ran. */
    double closed, ran;
} Forecast;

Forecast forecast_make(const Window *window);
/* The gain on the best so far that a trial with a curve promises, for what it would cost. */
double forecast_promise(const Forecast *forecast, int number);
/* The same for a new trial, which makes it the price of training any other. */
double forecast_new_promise(const Forecast *forecast);
/* Where a trial with a curve is likely to end, as a gap to the best so far. */
double forecast_final(const Forecast *forecast, int number);
