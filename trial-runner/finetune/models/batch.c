#include "trial-runner/finetune/models/batch.h"

#define BATCH_ARRAYS(batch)                                                                        \
    {                                                                                              \
        &(batch)->ids, &(batch)->types, &(batch)->positions, &(batch)->offsets,                    \
            &(batch)->decoder_ids, &(batch)->decoder_offsets, &(batch)->labels, &(batch)->targets  \
    }

G_STATIC_ASSERT(sizeof(float) == sizeof(int32_t));

Batch *batch_new(const ModelConfig *config) {
    Batch *batch = g_new0(Batch, 1);
    batch->config = config;
    GArray **arrays[] = BATCH_ARRAYS(batch);
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        *arrays[i] = ints_new();
    batch_restart(batch);
    return batch;
}

void batch_free(Batch *batch) {
    if (!batch)
        return;
    GArray **arrays[] = BATCH_ARRAYS(batch);
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(*arrays[i]);
    g_free(batch);
}

void batch_continue(Batch *batch) {
    batch->before.sequences += batch->shape.sequences;
    batch->before.tokens += batch->shape.tokens;
    batch->before.target_tokens += batch->shape.target_tokens;
    batch->shape = (BatchShape){0};
    GArray **arrays[] = BATCH_ARRAYS(batch);
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_set_size(*arrays[i], 0);
    ints_push(batch->offsets, 0);
    ints_push(batch->decoder_offsets, 0);
}

void batch_restart(Batch *batch) {
    batch_continue(batch);
    batch->before = (BatchShape){0};
}

static int32_t *extend(GArray *array, int count) {
    g_array_set_size(array, array->len + count);
    return &g_array_index(array, int32_t, array->len - count);
}

void batch_add_input(Batch *batch, const int32_t *ids, const int32_t *types, int length) {
    const ModelConfig *config = batch->config;
    int32_t *positions = extend(batch->positions, length),
            *kept_types = extend(batch->types, length);
    for (int i = 0, next = config->first_position; i < length; i++) {
        /* RoBERTa doesn't count a padding token, even one that the text spelled out. */
        positions[i] = config->first_position && ids[i] == config->pad_id ? config->pad_id : next++;
        kept_types[i] = types && config->type_count > 1 ? types[i] : 0;
    }
    g_array_append_vals(batch->ids, ids, length);
    batch_shape_add(&batch->shape, length, 0);
    ints_push(batch->offsets, batch->shape.tokens);
}

void batch_add_target(Batch *batch, const int32_t *ids, int length) {
    ints_push(batch->decoder_ids, batch->config->decoder_start_id);
    g_array_append_vals(batch->decoder_ids, ids, length - 1);
    g_array_append_vals(batch->labels, ids, length);
    batch->shape.target_tokens += length;
    batch->shape.longest_target = MAX(batch->shape.longest_target, length);
    ints_push(batch->decoder_offsets, batch->shape.target_tokens);
}

void batch_shape_add(BatchShape *shape, int length, int target_length) {
    *shape = (BatchShape){shape->sequences + 1, shape->tokens + length, MAX(shape->longest, length),
                          shape->target_tokens + target_length,
                          MAX(shape->longest_target, target_length)};
}

void batch_shape_cover(BatchShape *shape, const BatchShape *other) {
    *shape = (BatchShape){MAX(shape->sequences, other->sequences),
                          MAX(shape->tokens, other->tokens), MAX(shape->longest, other->longest),
                          MAX(shape->target_tokens, other->target_tokens),
                          MAX(shape->longest_target, other->longest_target)};
}
