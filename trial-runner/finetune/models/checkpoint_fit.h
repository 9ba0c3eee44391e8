/* Whether a pretrained checkpoint fits its description and the task. */
#pragma once

#include "trial-runner/finetune/models/config.h"

typedef enum {
    HEAD_NEW,      /* the checkpoint has no classifier: the usual case */
    HEAD_REPLACED, /* it has one for other labels or another task; tell the user */
    HEAD_KEPT,     /* its labels are the task's, in any order; always so for text to text */
} HeadFit;

/* Checks that the weights in `folder` hold every tensor of its config.json, in the right shape.
 * `labels` are the task's class or label names, ended by NULL: one name for a regression, and NULL
 * itself for text to text. Errors are ERROR_INPUT in the field "model". */
bool checkpoint_check(const char *folder, const char *const *labels, HeadFit *head, Error *error);
