#include "trial-runner/finetune/models/parameters.h"

#include <math.h>
#include <string.h>

#include "trial-runner/finetune/models/device.h"

static void draw_normal(float *values, size_t count, double deviation, GRand *random) {
    for (size_t i = 0; i < count; i += 2) {
        float radius = deviation * sqrtf(-2 * logf((g_rand_int(random) + 1.0f) * 0x1p-32f));
        float angle = g_rand_int(random) * (float)(2 * G_PI * 0x1p-32);
        values[i] = radius * cosf(angle);
        if (i + 1 < count)
            values[i + 1] = radius * sinf(angle);
    }
}

static void initialise(const Layout *layout, const Parameter *parameter, float *values,
                       GRand *random) {
    const ModelConfig *config = &layout->config;
    size_t count = tensor_shape_size(&parameter->shape);
    if (parameter->role == ROLE_BIAS || parameter->role == ROLE_GAIN)
        for (size_t i = 0; i < count; i++)
            values[i] = parameter->role == ROLE_GAIN;
    else
        draw_normal(values, count, config->initializer_range, random);
    if (parameter->offset == layout->words.weight)
        memset(values + (size_t)config->pad_id * config->width, 0, config->width * sizeof *values);
}

static void reorder_rows(const TensorShape *shape, const int *rows, float *values) {
    size_t count = tensor_shape_size(shape), width = count / shape->shape[0];
    g_autofree float *original = g_memdup2(values, count * sizeof *values);
    for (int64_t i = 0; i < shape->shape[0]; i++)
        memcpy(values + i * width, original + rows[i] * width, width * sizeof *values);
}

static bool load_one(Parameters *parameters, const Pretrained *pretrained,
                     const Parameter *parameter, GRand *random, Error *error) {
    size_t count = tensor_shape_size(&parameter->shape);
    g_auto(HostView) view = host_view_blank(
        parameters->kernels, parameters->values + parameter->offset, count * sizeof(float));
    const TensorShape *source = pretrained_source(pretrained, parameter);
    if (!source)
        initialise(parameters->layout, parameter, view.host, random);
    else if (!weights_read(pretrained->weights, source->name, view.host, count, error))
        return false;
    else if (parameter->part == PART_CLASSIFIER)
        reorder_rows(source, pretrained->head_rows, view.host);
    host_view_commit(&view);
    return true;
}

static bool allocate_values(Parameters *parameters, Error *error) {
    Kernels *kernels = parameters->kernels;
    size_t size = parameters->layout->size;
    parameters->values = device_allocate(kernels, size * sizeof(float), "the weights", error);
    parameters->working = parameters->values;
    if (parameters->values && kernels->precision == PRECISION_BF16)
        parameters->working = device_allocate(kernels, size * 2, "the weights", error);
    return parameters->working != NULL;
}

bool parameters_load(Parameters *parameters, Kernels *kernels, const Pretrained *pretrained,
                     uint64_t seed, Error *error) {
    const Layout *layout = pretrained->layout;
    *parameters = (Parameters){kernels, layout};
    if (!allocate_values(parameters, error))
        return false;
    g_autoptr(GRand) random = g_rand_new_with_seed_array((guint32[]){seed, seed >> 32}, 2);
    for (size_t i = 0; i < layout->parameters->len; i++)
        if (!load_one(parameters, pretrained, layout_parameter(layout, i), random, error))
            return false;
    parameters_refresh(parameters);
    return true;
}

float *parameters_allocate_alike(const Parameters *parameters, const char *what, Error *error) {
    const Layout *layout = parameters->layout;
    float *block = device_allocate(parameters->kernels, layout->size * sizeof(float), what, error);
    for (size_t i = 0; block && i < layout->parameters->len; i++) {
        const Parameter *parameter = layout_parameter(layout, i);
        if (parameter->role == ROLE_TABLE)
            device_expect_little_use(parameters->kernels, block + parameter->offset,
                                     tensor_shape_size(&parameter->shape) * sizeof(float));
    }
    return block;
}

bool parameters_allocate_gradients(Parameters *parameters, Error *error) {
    Kernels *kernels = parameters->kernels;
    const Layout *layout = parameters->layout;
    parameters->gradients = parameters_allocate_alike(parameters, "the gradients", error);
    if (parameters->gradients)
        parameters->row_states =
            device_allocate(kernels, layout->state_count, "the gradients", error);
    return parameters->row_states != NULL;
}

void parameters_refresh(const Parameters *parameters) {
    Kernels *kernels = parameters->kernels;
    if (parameters->working == parameters->values)
        return;
    for (size_t i = 0; i < parameters->layout->parameters->len; i++) {
        const Parameter *parameter = layout_parameter(parameters->layout, i);
        if (parameter->role == ROLE_MATRIX || parameter->role == ROLE_SHARED_MATRIX)
            kernels->convert(kernels, kernels_at(kernels, parameters->working, parameter->offset),
                             parameters->values + parameter->offset,
                             tensor_shape_size(&parameter->shape));
    }
}

void parameters_clear(Parameters *parameters) {
    Kernels *kernels = parameters->kernels;
    if (!kernels)
        return;
    if (parameters->working != parameters->values)
        kernels->release(kernels, parameters->working);
    kernels->release(kernels, parameters->values);
    kernels->release(kernels, parameters->gradients);
    kernels->release(kernels, parameters->row_states);
    *parameters = (Parameters){0};
}
