/* Runs a stack of sublayers over packed rows, forward and backward, for every architecture. */
#pragma once

#include "trial-runner/finetune/models/relative.h"

/* How rows form sequences. */
typedef struct {
    int count, rows, longest;
    const int32_t *offsets; /* on the device */
    int first_row;          /* in the whole batch, for dropout */
    const int32_t *row_map; /* optional, for keys: see Attention.key_rows */
} Sequences;

/* Who attends to whom. */
typedef struct {
    Sequences queries, keys;
    const Distances *distances; /* optional */
} Attending;

/* What one sublayer's forward pass leaves for its backward pass. */
typedef struct {
    const void *input, *inner;
    Attention attention;
    PositionTerms position_terms;
    Activation activation;
    Norm norm;
} Trace;

typedef struct {
    const Stack *stack;
    Attending self, cross; /* self.queries describes the stack's rows */
    bool causal;
    const void *memory; /* the rows that cross attention reads */

    /* For generation, one a sublayer: self attention's queries, keys and values, which this pass
     * extends from `cached_rows`; or cross attention's keys and values, ready made. */
    void *const *caches;
    size_t cached_rows;

    void *y;        /* what the next sublayer reads, and in the end the result */
    void *residual; /* what it adds to */
    Norm entry;
    Trace *traces;
} StackRun;

void stack_run_clear(StackRun *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StackRun, stack_run_clear)

/* Starts from the embeddings of host ids; a table's ids may be NULL where it is ABSENT. */
void stack_enter(Pass *pass, StackRun *run, const int32_t *words, const int32_t *positions,
                 const int32_t *types);
void stack_forward(Pass *pass, StackRun *run);
/* Cross attention's keys and values for the memory's rows. */
void *stack_project_memory(Pass *pass, const Sublayer *sublayer, const void *memory, int rows);

typedef struct {
    void *dy;         /* of the result; replaced by that of the stack's input */
    void *d_residual; /* a pre-norm stack's, made by the backward pass */
    void *d_memory;   /* added to */
} StackGradients;

/* Stops at the frozen layers. */
void stack_backward(Pass *pass, const StackRun *run, StackGradients *gradients);
void stack_enter_backward(Pass *pass, const StackRun *run, const StackGradients *gradients,
                          const int32_t *words, const int32_t *positions, const int32_t *types);

static inline const Sublayer *stack_sublayer(const Stack *stack, size_t index) {
    return &g_array_index(stack->sublayers, Sublayer, index);
}

static inline bool is_pre_norm(const ModelConfig *config) {
    return config->architecture == ARCHITECTURE_T5;
}

/* An attention's `in` layer, for queries and keys that come from different rows. */
static inline Linear query_layer(const Sublayer *sublayer) {
    return linear_slice(&sublayer->in, 0, sublayer->out.inputs);
}

static inline Linear key_value_layer(const Sublayer *sublayer) {
    return linear_slice(&sublayer->in, sublayer->out.inputs, 2 * sublayer->out.inputs);
}

static inline const Attending *stack_attending(const StackRun *run, const Sublayer *sublayer) {
    return sublayer->kind == SUBLAYER_SELF_ATTENTION ? &run->self : &run->cross;
}

/* Whether the backward pass reaches a sublayer's norm, which may belong to the layer above. */
static inline bool stack_needs_trace(const Pass *pass, const Stack *stack, size_t index) {
    size_t owner = MIN(index + is_pre_norm(pass->config), stack->sublayers->len - 1);
    return pass_learns_at(pass, stack_sublayer(stack, owner)->depth);
}
