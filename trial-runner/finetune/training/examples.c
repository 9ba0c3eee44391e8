#include "trial-runner/finetune/training/examples.h"

void batch_add_row_input(Batch *batch, const Split *split, size_t row) {
    size_t length = split_input_length(split, row);
    g_autofree int32_t *ids = g_new(int32_t, 2 * length);
    split_input(split, row, ids, ids + length);
    batch_add_input(batch, ids, ids + length, (int)length);
}

void batch_add_example(Batch *batch, const Dataset *dataset, const Split *split, size_t row) {
    batch_add_row_input(batch, split, row);
    if (dataset->task == TASK_CLASSIFICATION) {
        ints_push(batch->labels, split_class(split, row));
    } else if (dataset->task == TASK_TEXT_TO_TEXT) {
        g_autofree int32_t *ids = g_new(int32_t, split_target_length(split, row));
        batch_add_target(batch, ids, split_target(split, row, ids));
    } else {
        size_t first = batch->targets->len;
        g_array_set_size(batch->targets, first + dataset->outputs);
        split_values(split, row, &g_array_index(batch->targets, float, first));
    }
}

void batch_shape_add_example(BatchShape *shape, const Dataset *dataset, const Split *split,
                             size_t row) {
    batch_shape_add(shape, split_input_length(split, row),
                    dataset->task == TASK_TEXT_TO_TEXT ? split_target_length(split, row) : 0);
}
