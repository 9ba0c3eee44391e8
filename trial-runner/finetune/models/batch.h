/* Examples packed end to end on the host, with no padding. */
#pragma once

#include "trial-runner/finetune/models/config.h"

/* All that the memory for a batch depends on. */
typedef struct {
    int sequences, tokens, longest;
    int target_tokens, longest_target;
} BatchShape;

/* The arrays hold int32_t, but for `targets`. */
typedef struct {
    const ModelConfig *config;
    BatchShape shape;
    BatchShape before; /* the micro-batches ahead of this one, whose dropout masks it continues */
    GArray *ids, *types, *positions, *offsets;
    GArray *decoder_ids, *decoder_offsets;
    GArray *labels;  /* a class a sequence, or a target token a decoder row */
    GArray *targets; /* floats: each sequence's 0s and 1s, or its score */
} Batch;

Batch *batch_new(const ModelConfig *config);
void batch_free(Batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_free)

/* Both empty the batch: for a new one, and for the next micro-batch of the same one. */
void batch_restart(Batch *batch);
void batch_continue(Batch *batch);

/* `types` may be NULL. */
void batch_add_input(Batch *batch, const int32_t *ids, const int32_t *types, int length);
/* What the decoder should write for the last input, with its end token. */
void batch_add_target(Batch *batch, const int32_t *ids, int length);

/* Counts one more example; `target_length` is 0 where there is no decoder. */
void batch_shape_add(BatchShape *shape, int length, int target_length);
/* Grows `shape` until `other` fits in it. */
void batch_shape_cover(BatchShape *shape, const BatchShape *other);

static inline const int32_t *ints(const GArray *array) {
    return (const int32_t *)(const void *)array->data;
}

static inline GArray *ints_new(void) {
    return g_array_new(FALSE, FALSE, sizeof(int32_t));
}

static inline void ints_push(GArray *array, int32_t value) {
    g_array_append_val(array, value);
}
