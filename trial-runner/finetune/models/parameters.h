/* A model's tensors on the device, in flat blocks that share the layout's offsets. */
#pragma once

#include "kernels/kernels.h"
#include "trial-runner/finetune/models/checkpoint_fit.h"

typedef struct {
    Kernels *kernels;
    const Layout *layout;
    float *values;
    void *working;       /* what products read: a bf16 copy, or in fp32 `values` itself */
    float *gradients;    /* NULL until a model trains */
    uint8_t *row_states; /* likewise; which rows of the tables have had a gradient */
} Parameters;

/* Reads what the checkpoint holds and draws the rest as Transformers does. The layout must outlive
 * the parameters. Clear them afterwards, whatever the result. */
bool parameters_load(Parameters *parameters, Kernels *kernels, const Pretrained *pretrained,
                     uint64_t seed, Error *error);
/* A zero for each parameter, for gradients or moments. */
float *parameters_allocate_alike(const Parameters *parameters, const char *what, Error *error);
bool parameters_allocate_gradients(Parameters *parameters, Error *error);
/* Brings the working copy up to date, after `values` was written from outside the optimizer. */
void parameters_refresh(const Parameters *parameters);
void parameters_clear(Parameters *parameters);
