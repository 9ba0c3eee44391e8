#include "trial-runner/finetune/training/optimizer.h"

#include <math.h>

#include "trial-runner/finetune/models/device.h"
#include "trial-runner/finetune/models/pass.h"

static Segment segment_of(const Parameters *parameters, const Parameter *parameter,
                          const FinetuneSettings *settings) {
    bool decays = parameter->role != ROLE_BIAS && parameter->role != ROLE_GAIN;
    Segment segment = {
        parameter->offset, tensor_shape_size(&parameter->shape),
        pow(settings->layerwise_lr_decay, parameters->layout->head_depth - parameter->depth),
        decays ? settings->weight_decay : 0, .keep_gradient = parameter->role == ROLE_MATRIX};
    if (parameter->role == ROLE_TABLE) {
        segment.row_states = parameters->row_states + parameter->first_state;
        segment.row_width = (int)parameter->shape.shape[1];
    }
    return segment;
}

static void list_segments(Optimizer *optimizer, const Parameters *parameters,
                          const FinetuneSettings *settings) {
    const Layout *layout = parameters->layout;
    optimizer->frozen_depth = settings->frozen_layers > 0
                                  ? MIN(settings->frozen_layers, layout->head_depth - 1)
                                  : NOTHING_FROZEN;
    for (size_t i = 0; i < layout->parameters->len; i++) {
        const Parameter *parameter = layout_parameter(layout, i);
        Segment segment = segment_of(parameters, parameter, settings);
        if (parameter->depth > optimizer->frozen_depth)
            g_array_append_val(optimizer->segments, segment);
    }
}

static bool allocate_state(AdamW *adamw, const Parameters *parameters, Error *error) {
    const char *what = "the optimizer's state";
    return (adamw->first_moments = parameters_allocate_alike(parameters, what, error)) &&
           (adamw->second_moments = parameters_allocate_alike(parameters, what, error)) &&
           (adamw->gradient_norm =
                device_allocate(parameters->kernels, sizeof(float), what, error));
}

bool optimizer_open(Optimizer *optimizer, Parameters *parameters, const FinetuneSettings *settings,
                    Error *error) {
    Kernels *kernels = parameters->kernels;
    *optimizer = (Optimizer){kernels, g_array_new(FALSE, FALSE, sizeof(Segment))};
    if (!parameters_allocate_gradients(parameters, error))
        return false;
    list_segments(optimizer, parameters, settings);
    if (optimizer->segments->len == 0)
        return error_in_field(error, "finetune.frozen_layers",
                              "frozen_layers is %d, which leaves nothing of this model to train. "
                              "Make it less than %d",
                              settings->frozen_layers, parameters->layout->head_depth - 1);
    AdamW *adamw = &optimizer->adamw;
    *adamw = (AdamW){&g_array_index(optimizer->segments, Segment, 0),
                     (int)optimizer->segments->len,
                     parameters->values,
                     parameters->gradients,
                     .working = kernels->precision == PRECISION_BF16 ? parameters->working : NULL,
                     .beta1 = settings->adam_beta1,
                     .beta2 = settings->adam_beta2,
                     .epsilon = settings->adam_epsilon,
                     .max_norm = settings->max_grad_norm};
    return allocate_state(adamw, parameters, error);
}

void optimizer_clear(Optimizer *optimizer) {
    Kernels *kernels = optimizer->kernels;
    if (!kernels)
        return;
    kernels->release(kernels, optimizer->adamw.first_moments);
    kernels->release(kernels, optimizer->adamw.second_moments);
    kernels->release(kernels, optimizer->adamw.gradient_norm);
    g_array_unref(optimizer->segments);
    *optimizer = (Optimizer){0};
}

void optimizer_step(Optimizer *optimizer, int64_t step, double rate) {
    Kernels *kernels = optimizer->kernels;
    AdamW *adamw = &optimizer->adamw;
    adamw->step = (int)step + 1;
    adamw->rate = rate;
    if (adamw->max_norm > 0)
        kernels->gradient_norm(kernels, adamw);
    kernels->adamw(kernels, adamw);
}
