/* One pass of a batch through a model: its mode, its memory and its linear layers.
 *
 * Memory is taken from one block and given back in reverse order, by restoring `used`. A pass that
 * is `measuring` runs no operation and only finds `peak`, so what a model needs is never worked out
 * apart from the code that uses it. */
#pragma once

#include "trial-runner/finetune/models/parameters.h"

enum { NOTHING_FROZEN = -1 };

/* What a backward pass needs to know. */
typedef struct {
    uint64_t seed;
    uint32_t step;
    int frozen_depth; /* no gradient is wanted at this depth or below */
    bool accumulate;  /* this is not the step's first micro-batch */
} Learning;

typedef struct {
    Kernels *kernels;
    const Parameters *parameters;
    const Layout *layout;
    const ModelConfig *config;
    const Learning *learning; /* NULL where no backward pass follows, and nothing drops out */
    uint32_t dropout_sites;
    bool measuring;
    char *memory;
    size_t capacity, used, peak;
} Pass;

#define RUN(pass, operation, ...)                                                                  \
    ((pass)->measuring ? (void)0 : (pass)->kernels->operation((pass)->kernels, __VA_ARGS__))

void *pass_take_bytes(Pass *pass, size_t bytes);
/* A matrix in the kernels' precision. */
void *pass_take(Pass *pass, size_t rows, size_t width);
/* NULL unless the pass is learning. */
float *pass_take_saved(Pass *pass, size_t count);
/* `count` numbers of four bytes each. */
const void *pass_upload(Pass *pass, const void *host, size_t count);
/* Each call is another site, with masks of its own. */
Dropout pass_dropout(Pass *pass, double rate, int first_row);

/* Both are NULL for an ABSENT tensor. */
const float *pass_values(const Pass *pass, size_t offset);
float *pass_gradients(const Pass *pass, size_t offset);
bool pass_learns_at(const Pass *pass, int depth);

/* The same layer for a caller that adds the bias, and finds its gradient, in the next operation. */
Linear linear_without_bias(const Linear *linear);
void linear_forward(Pass *pass, const Linear *linear, const void *x, int rows, void *y);
void linear_forward_floats(Pass *pass, const Linear *linear, const void *x, int rows, float *y);

typedef enum { OVERWRITE, ADD } Write;

/* Finds the layer's gradients, and that of x. `dx` may be x, unless that came from a ReLU. */
void linear_backward(Pass *pass, const Linear *linear, const void *x, const void *dy, int rows,
                     void *dx, Write write);

/* The forward arguments of a norm with these weights; the caller adds the data. */
Norm norm_of(Pass *pass, const NormWeights *weights, int rows);
/* `gradients` needs only its data: this adds where the weights' gradients go. */
void norm_backward(Pass *pass, const NormWeights *weights, const Norm *norm,
                   NormGradients gradients);
/* The lookup's backward pass; it does nothing for an ABSENT table. */
void table_backward(Pass *pass, const Table *table, const int32_t *ids, int rows, const void *dy);
