/* Tensors for a case: each lives on the device, between guard bytes, and on the host as doubles.
 * A case runs an operation, works the reference out in the doubles, and calls `verify`. */
#pragma once

#include <glib.h>
#include <math.h>

#include "tests/kernels/cases.h"

typedef struct {
    Kernels *kernels;
    const char *name;
    bool bf16;
    bool check_slopes; /* tiny cases are enough to prove a reference */
    GRand *random;
    GPtrArray *tensors;
    GChecksum *results;
} Rig;

typedef enum { ACTIVATIONS, FLOATS, DOUBLES, INTEGERS, BYTES, BFLOATS } Type;

typedef struct Tensor {
    const char *name;
    Type type;
    int rows, width, stride;
    size_t count;
    void *device;
    double *values;  /* [rows, width]: what the device should hold */
    double *initial; /* what was uploaded */
    /* An element may be off by tolerance * (its size + the tensor's typical size + floor). */
    double tolerance, floor;
    bool overwritten; /* its memory now belongs to another tensor, or is undefined */
    bool borrows;
} Tensor;

/* Random values between -1 and 1. The gaps that a stride leaves are guards too. */
Tensor *strided_tensor(Rig *rig, const char *name, Type type, int rows, int width, int stride);
Tensor *tensor(Rig *rig, const char *name, Type type, int rows, int width);
/* The same, or NULL. */
Tensor *tensor_if(bool wanted, Rig *rig, const char *name, Type type, int rows, int width);
Tensor *integers(Rig *rig, const char *name, const int32_t *values, int count);
/* An output in the memory of `input`. */
Tensor *tensor_over(Rig *rig, const char *name, Tensor *input);
/* Sends `values` after the case has changed them, and rounds them as the device does. */
void upload(Rig *rig, Tensor *tensor);
Tensor *rescale(Rig *rig, Tensor *tensor, double scale, double shift);

static inline void *device(const Tensor *tensor) {
    return tensor ? tensor->device : NULL;
}

static inline double *at(const Tensor *tensor, int row, int column) {
    return &tensor->values[(size_t)row * tensor->width + column];
}

static inline double value_or(const Tensor *tensor, int row, int column, double absent) {
    return tensor ? *at(tensor, row, column) : absent;
}

static inline void add_to(const Tensor *tensor, int row, int column, double value) {
    if (tensor)
        *at(tensor, row, column) += value;
}

void clear(Tensor *tensor);

/* Tensors must match exactly unless one of these is called. All take NULL. */
void allow(Tensor *tensor, double tolerance);
/* For a result that bf16 anywhere on its way would blur. */
void allow_rounding(Rig *rig, Tensor *tensor);
#define FLOAT_TOLERANCE 2e-5

/* Compares every tensor, inputs too, and every guard. */
void verify(Rig *rig);

/* A reference that sets y's values from its inputs' values. */
typedef struct {
    void (*forward)(void *context);
    void *context;
    const Tensor *y, *dy;
} Function;

/* Checks the reference's `dx` against central differences along a random direction. A float
 * gradient counts from its initial values. Does nothing where dx is NULL. */
void verify_slope(Rig *rig, Function function, Tensor *x, const Tensor *dx);

/* What dropout multiplies an element by. */
double dropout_factor(Dropout dropout, int row, int head, int column);
Dropout case_dropout(float probability, int site);

/* How every case's description starts. */
typedef struct {
    const char *name;
    CaseSize size;
} Case;

typedef struct {
    void (*check)(Rig *rig, const void *description);
    const void *cases;
    size_t count, case_bytes;
} CaseList;

#define CASE_LIST(check, cases)                                                                    \
    { check, cases, G_N_ELEMENTS(cases), sizeof *(cases) }

void run_cases(BackEnd back_end, const CaseList *list);

extern const CaseList MEMORY_CASES, PRODUCT_CASES, MOVE_CASES, EMBED_CASES, ACTIVATION_CASES,
    NORM_CASES, ATTENTION_CASES, LOSS_CASES, TOP_K_CASES, ADAMW_CASES;
