/* From the top stack's rows to logits and a loss, and straight back. */
#pragma once

#include "trial-runner/finetune/models/batch.h"
#include "trial-runner/finetune/models/pass.h"

/* What a pass should find. */
typedef struct {
    LossKind kind;
    float smoothing;
    float scale;   /* of each term of the loss */
    double *total; /* on the device; the loss is added to it */
    float *logits; /* optional, on the device: one row a sequence, or a target token */
} Goal;

/* Both return the gradient of `y` where the pass is learning, and otherwise NULL. */
void *classifier_head(Pass *pass, const Batch *batch, const void *y, const Goal *goal);
void *vocabulary_head(Pass *pass, const Batch *batch, const void *y, const Goal *goal);
