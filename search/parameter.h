/* One searched parameter: a range of numbers, or a choice, whose value is an index. */
#pragma once

#include "common/json.h"

enum { PARAMETER_MAX_CHOICES = 10000 };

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

/* Reads a member of the spec's `space`, and borrows from it. */
bool parameter_read(Parameter *parameter, const Json *member, Error *error);
void parameter_clear(Parameter *parameter);

/* Between values and positions from 0 to 1, in which a log range is even and each level of a
 * discrete parameter has a cell. */
double parameter_position(const Parameter *parameter, double value);
double parameter_value(const Parameter *parameter, double position);
/* The value of a discrete parameter's level, counted from 0. */
double parameter_level(const Parameter *parameter, double level);
/* The position of the value that `position` stands for. */
double parameter_snap(const Parameter *parameter, double position);
