/* A search space. A setting is one number for each parameter: the value itself for a range, and
 * the index for a choice. */
#pragma once

#include "search/parameter.h"

enum { SPACE_MAX_PARAMETERS = 100 };
#define SPACE_NAME_PATTERN "[+\\p{L}_][\\p{L}0-9_./@+-]*"

typedef struct {
    Parameter *parameters;
    int count;
} Space;

/* Borrows names and choices from `block`, the spec's `space`, and spells out its short forms. */
bool space_read(Space *space, Json *block, Error *error);
void space_clear(Space *space);
/* How many settings there are; INFINITY with a continuous range. */
double space_size(const Space *space);

/* The object that a trial gets, with a choice of mappings spread out, and NANs left out. */
Json *space_params(const Space *space, const double *setting);
/* The way back. A parameter that is missing, or outside the space, becomes NAN. Returns how many
 * parameters were found. */
int space_setting(const Space *space, const Json *params, double *setting);
/* For each name that a trial can get, its choices or its two bounds. */
Json *space_extremes(const Space *space);
