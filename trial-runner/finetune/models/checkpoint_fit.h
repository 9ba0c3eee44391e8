/* Whether a pretrained checkpoint fits its description and the task. */
#pragma once

#include "trial-runner/finetune/models/layout.h"

typedef enum {
    HEAD_NEW,      /* the checkpoint has no classifier: the usual case */
    HEAD_REPLACED, /* it has one for other labels or another task; tell the user */
    HEAD_KEPT,     /* its labels are the task's, in any order; always so for text to text */
} HeadFit;

typedef struct {
    Layout *layout;
    Weights *weights; /* NULL for a model from scratch */
    HeadFit head;
    int *head_rows; /* of a kept classifier: the checkpoint's row for each label */
} Pretrained;

/* Checks that the weights in `folder` hold every tensor of its config.json, in the right shape.
 * `labels` are the task's class or label names, ended by NULL: one name for a regression, and NULL
 * itself for text to text. Errors are ERROR_INPUT in the field "model". */
Pretrained *pretrained_open(const char *folder, const char *const *labels, Error *error);
void pretrained_close(Pretrained *pretrained);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pretrained, pretrained_close)

/* The checkpoint's tensor for a parameter, or NULL where it starts from random values. */
const TensorShape *pretrained_source(const Pretrained *pretrained, const Parameter *parameter);

/* The same check, for its answer alone. */
bool checkpoint_check(const char *folder, const char *const *labels, HeadFit *head, Error *error);
