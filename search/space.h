/* A search space. A setting is one number for each parameter: the value itself for a range, and
 * the index for a choice. */
#pragma once

#include "common/json.h"

enum { SPACE_MAX_PARAMETERS = 100, SPACE_MAX_CHOICES = 10000 };

typedef enum {
    PARAMETER_UNIFORM,
    PARAMETER_LOGUNIFORM,
    PARAMETER_INT,
    PARAMETER_CHOICE
} ParameterKind;

typedef struct {
    const char *name;
    ParameterKind kind;
    double low, high;     /* for a choice, the first and last index */
    double step;          /* 0 where the range is continuous */
    double levels;        /* how many values there are; INFINITY where the range is continuous */
    const Json **choices; /* numbers in rising order, anything else as written */
    bool ordered;         /* false for a choice whose values aren't all numbers */
} Parameter;

typedef struct {
    Parameter *parameters;
    int count;
} Space;

/* Borrows names and choices from `block`, the spec's `space`. */
bool space_read(Space *space, const Json *block, Error *error);
void space_clear(Space *space);
/* How many settings there are; INFINITY with a continuous range. */
double space_size(const Space *space);

/* The object that a trial gets, with a choice of mappings spread out. */
Json *space_params(const Space *space, const double *setting);
/* The way back. A parameter that is missing, or outside the space, becomes NAN. Returns how many
 * parameters were found. */
int space_setting(const Space *space, const Json *params, double *setting);
/* For each name that a trial can get, its choices or its two bounds. */
Json *space_extremes(const Space *space);

/* Between values and positions from 0 to 1, in which a log range is even and each level of a
 * discrete parameter has a cell. */
double parameter_position(const Parameter *parameter, double value);
double parameter_value(const Parameter *parameter, double position);
/* The value of a discrete parameter's level, counted from 0. */
double parameter_level(const Parameter *parameter, double level);
