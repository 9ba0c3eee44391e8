/* The parts of a space that aren't worth another trial, because trials there ran out of memory or
 * diverged. */
#pragma once

#include "search/window.h"

enum { HAZARDS_MAX = 8 };

typedef struct {
    int parameter;
    double from, to;
} Hazard;

typedef struct {
    const Study *study;
    Hazard bands[HAZARDS_MAX]; /* values of one parameter that have only ever failed */
    int band_count;
    int too_large[WINDOW_MAX]; /* trials out of memory; nothing at least as large will fit */
    int too_large_count;
    uint8_t roles[SPACE_MAX_PARAMETERS];
} Hazards;

void hazards_find(Hazards *hazards, const Window *window);
bool hazards_rule_out(const Hazards *hazards, const double *setting);
