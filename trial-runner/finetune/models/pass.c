#include "trial-runner/finetune/models/pass.h"

enum { ALIGNMENT_BYTES = 256 };

void *pass_take_bytes(Pass *pass, size_t bytes) {
    uintptr_t address = (uintptr_t)pass->memory + pass->used;
    pass->used += (bytes + ALIGNMENT_BYTES - 1) / ALIGNMENT_BYTES * ALIGNMENT_BYTES;
    pass->peak = MAX(pass->peak, pass->used);
    if (pass->measuring)
        return (void *)(address + ALIGNMENT_BYTES); /* never read, but not NULL */
    g_assert(pass->used <= pass->capacity);
    return (void *)address;
}

void *pass_take(Pass *pass, size_t rows, size_t width) {
    return pass_take_bytes(pass, rows * width * precision_bytes(pass->kernels->precision));
}

float *pass_take_saved(Pass *pass, size_t count) {
    return pass->learning ? pass_take_bytes(pass, count * sizeof(float)) : NULL;
}

const void *pass_upload(Pass *pass, const void *host, size_t count) {
    void *device = pass_take_bytes(pass, count * sizeof(int32_t));
    RUN(pass, upload, device, host, count * sizeof(int32_t));
    return device;
}

Dropout pass_dropout(Pass *pass, double rate, int first_row) {
    const Learning *learning = pass->learning;
    if (!learning || rate == 0)
        return (Dropout){{0}};
    Dropout dropout = dropout_make(rate, learning->seed, learning->step, pass->dropout_sites++);
    dropout.first_row = first_row;
    return dropout;
}

const float *pass_values(const Pass *pass, size_t offset) {
    return offset == ABSENT ? NULL : pass->parameters->values + offset;
}

float *pass_gradients(const Pass *pass, size_t offset) {
    return offset == ABSENT ? NULL : pass->parameters->gradients + offset;
}

bool pass_learns_at(const Pass *pass, int depth) {
    return pass->learning && depth > pass->learning->frozen_depth;
}

Linear linear_without_bias(const Linear *linear) {
    Linear plain = *linear;
    plain.bias = ABSENT;
    return plain;
}

static const void *working_weight(const Pass *pass, const Linear *linear) {
    return kernels_at(pass->kernels, pass->parameters->working, linear->weight);
}

static void project(Pass *pass, const Linear *linear, const void *x, int rows, void *y,
                    bool floats) {
    RUN(pass, product,
        &(Product){rows, linear->outputs, linear->inputs, x, working_weight(pass, linear), y,
                   .transpose_b = true, .c_is_float = floats, .scale = linear->scale,
                   .bias = pass_values(pass, linear->bias),
                   .sparse = linear->after_relu ? SPARSE_A : SPARSE_NEITHER});
}

void linear_forward(Pass *pass, const Linear *linear, const void *x, int rows, void *y) {
    project(pass, linear, x, rows, y, false);
}

void linear_forward_floats(Pass *pass, const Linear *linear, const void *x, int rows, float *y) {
    project(pass, linear, x, rows, y, true);
}

void linear_backward(Pass *pass, const Linear *linear, const void *x, const void *dy, int rows,
                     void *dx, Write write) {
    SparseFactor sparse_dy = linear->before_relu ? SPARSE_A : SPARSE_NEITHER;
    if (linear->bias != ABSENT)
        RUN(pass, column_sums,
            &(ColumnSums){rows, linear->outputs, dy, .sums = pass_gradients(pass, linear->bias)});
    RUN(pass, product,
        &(Product){linear->outputs, linear->inputs, rows, dy, x,
                   pass_gradients(pass, linear->weight), .transpose_a = true, .c_is_float = true,
                   .scale = linear->scale,
                   .accumulate = linear->shared || pass->learning->accumulate,
                   .sparse = linear->after_relu ? SPARSE_B : sparse_dy});
    RUN(pass, product,
        &(Product){rows, linear->inputs, linear->outputs, dy, working_weight(pass, linear), dx,
                   .scale = linear->scale, .accumulate = write == ADD, .sparse = sparse_dy,
                   .wanted = linear->after_relu ? x : NULL});
}

Norm norm_of(Pass *pass, const NormWeights *weights, int rows) {
    return (Norm){rows,
                  pass->config->width,
                  .rms = weights->shift == ABSENT,
                  .epsilon = pass->config->norm_epsilon,
                  .gain = pass_values(pass, weights->gain),
                  .shift = pass_values(pass, weights->shift),
                  .statistics = pass_take_saved(pass, 2 * (size_t)rows)};
}

void norm_backward(Pass *pass, const NormWeights *weights, const Norm *norm,
                   NormGradients gradients) {
    gradients.d_gain = pass_gradients(pass, weights->gain);
    gradients.d_shift = pass_gradients(pass, weights->shift);
    RUN(pass, norm_backward, norm, &gradients);
}

void table_backward(Pass *pass, const Table *table, const int32_t *ids, int rows, const void *dy) {
    if (table->weight == ABSENT)
        return;
    uint8_t *states =
        table->first_state == ABSENT ? NULL : pass->parameters->row_states + table->first_state;
    RUN(pass, embed_backward,
        &(EmbedGradients){rows, pass->config->width, ids, dy, pass_gradients(pass, table->weight),
                          states});
}
