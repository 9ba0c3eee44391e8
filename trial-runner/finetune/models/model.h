/* A pretrained model with a task's head, on a device. Nothing here waits for the device. */
#pragma once

#include "trial-runner/finetune/models/heads.h"
#include "trial-runner/finetune/models/stack.h"

typedef struct {
    Kernels *kernels;
    Layout *layout;
    Parameters parameters;
    HeadFit head;
    void *workspace;
    size_t workspace_bytes;
} Model;

/* `labels` are as for pretrained_open, and `seed` draws whatever the checkpoint lacks. */
Model *model_open(Kernels *kernels, const char *folder, const char *const *labels, uint64_t seed,
                  Error *error);
void model_free(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

/* The workspace that a batch of this shape needs, or any smaller one. */
size_t model_measure(const Model *model, const BatchShape *shape, const Goal *goal,
                     const Learning *learning);
/* Makes the workspace at least this large. */
bool model_reserve(Model *model, size_t bytes, Error *error);

/* Finds the loss and, with `learning`, the gradients. It grows the workspace if it must. */
bool model_run(Model *model, const Batch *batch, const Goal *goal, const Learning *learning,
               Error *error);

/* The parts of model_run that generation shares. */
Pass model_pass(const Model *model, const Learning *learning, bool measuring);
/* Fills `run`, which points at `distances` afterwards. */
void model_encode(Pass *pass, const Batch *batch, Distances *distances, StackRun *run);
