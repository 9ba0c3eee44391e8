/* A stage of tokenizer.json is null, one step, or a Sequence of stages. */
#pragma once

#include "common/json.h"

enum { MAX_STEPS = 16 };

typedef struct {
    const Json *items[MAX_STEPS];
    size_t count;
} Steps;

/* Appends the steps in order. `list_key` is what this stage's Sequence calls its list. */
bool steps_flatten(const Json *stage, const char *list_key, Steps *steps, Error *error);
bool step_is(const Json *step, const char *type);

/* The one wording of a tokenizer that we can't follow. Returns false. */
bool refuse_unsupported(const char *what, const char *name, Error *error);
