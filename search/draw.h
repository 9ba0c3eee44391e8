/* Settings that need no model: those of `start_from`, a grid's, and random and quasi-random ones.
 */
#pragma once

#include "search/hazards.h"

typedef enum {
    DRAW_NOTHING, /* every setting has been tried, or is ruled out */
    DRAW_FIRM,    /* this setting is to be tried next */
    DRAW_DEFAULT, /* a model may know better */
} Draw;

/* Gives a setting that is untried, and that `hazards` allows. */
Draw draw_setting(Study *study, const Hazards *hazards, double *setting);
bool draw_is_fresh(const Study *study, const Hazards *hazards, const double *setting);
