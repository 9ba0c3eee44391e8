/* Whether the settings that don't shape the data suit the task and the model. */
#pragma once

#include "trial-runner/finetune/data/base_model.h"

/* The metric that ranks a search of this task: `asked`, which may be NULL, if the task reports it.
 */
const char *fit_objective(Task task, const char *asked, Error *error);

typedef struct {
    const Json *block, *space; /* of finetune.json */
    const Json *params;        /* this variant's */
    const char *prepared;      /* the folder that already holds it */
} Variant;

/* Checks each value that trials can have, and says how many texts each length would cut. */
bool fit_settings(const Variant *variant, const BaseModel *model, Task task, Findings *findings,
                  Error *error);
