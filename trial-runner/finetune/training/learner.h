/* Takes a trial's training steps. A step's batch is cut into micro-batches where it is large, with
 * the same loss, gradients and dropout masks as the whole. No step waits for the device. */
#pragma once

#include "trial-runner/finetune/training/course.h"
#include "trial-runner/finetune/training/optimizer.h"
#include "trial-runner/finetune/training/trial.h"

typedef struct {
    const Trial *trial;
    Course course;
    Optimizer optimizer;
    Batch *batch;
    int micro_batch; /* rows */
    int64_t steps_done;
    int64_t loss_steps; /* how many steps loss_total sums */
    double *loss_total; /* on the device */
} Learner;

/* Clear it afterwards, whatever the result. */
bool learner_open(Learner *learner, const Trial *trial, int evaluations, Error *error);
void learner_clear(Learner *learner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Learner, learner_clear)

/* Allocates for micro-batches of `rows`; 0 chooses a size that is fast and fits. */
bool learner_fit_memory(Learner *learner, int rows, Error *error);
bool learner_step(Learner *learner, Error *error);

typedef struct {
    double loss;         /* the mean since learner_forget_loss */
    float gradient_norm; /* the last step's; 0 without clipping */
} Health;

/* Waits for the device. */
bool learner_health(const Learner *learner, Health *health, Error *error);
void learner_forget_loss(Learner *learner);
