/* AdamW with clipping, as the Trainer sets it up: biases and norms never decay. */
#pragma once

#include "common/finetune_settings.h"
#include "trial-runner/finetune/models/parameters.h"

typedef struct {
    Kernels *kernels;
    GArray *segments; /* what is trained, one Segment a tensor */
    AdamW adamw;
    int frozen_depth;
} Optimizer;

/* Also gives the parameters their gradients. Clear it afterwards, whatever the result. */
bool optimizer_open(Optimizer *optimizer, Parameters *parameters, const FinetuneSettings *settings,
                    Error *error);
void optimizer_clear(Optimizer *optimizer);

/* Steps count from 0. With clipping, it leaves the gradient's norm in adamw.gradient_norm. */
void optimizer_step(Optimizer *optimizer, int64_t step, double rate);
