/* The part of a history that one decision reads: the latest trials, the best, some that are live,
 * and the latest that couldn't run. Its size is bounded, and so is the cost of a decision. */
#pragma once

#include "search/history.h"

enum {
    WINDOW_RECENT = 160,
    WINDOW_BEST = 64,
    WINDOW_OTHERS = 32,
    WINDOW_MAX = WINDOW_RECENT + WINDOW_BEST + 2 * WINDOW_OTHERS,
};

typedef struct {
    Study *study;
    const Spec *spec;
    int numbers[WINDOW_MAX]; /* rising; never a repeat */
    int count;
    int first_recent;     /* from this index on, the trials are a fair sample of new ones */
    double usual_length;  /* in epochs; 0 while nothing says */
    int length_parameter; /* the parameter that sets a trial's length, or -1 */
} Window;

void window_open(Window *window, Study *study);
/* A trial's epochs in all, or 0 while that is unknown. */
double window_length(const Window *window, int number);
/* What is left of them. */
double window_remaining(const Window *window, int number);
/* The loss by which a trial would rank had it ended at `epoch`, with its curve interpolated; NAN
 * where the curve doesn't span that epoch. */
double window_loss_at(const Window *window, int number, double epoch);

typedef struct {
    int peers;  /* recent trials that got as far */
    int better; /* those of them that were ahead there */
} Place;

/* How a trial stands at `epoch`; `by_share` compares equal shares of each trial's length. */
Place window_place(const Window *window, int number, double epoch, bool by_share);
