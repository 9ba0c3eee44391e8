/* From the prepared data's rows to a model's batch. */
#pragma once

#include "trial-runner/finetune/data/dataset.h"
#include "trial-runner/finetune/models/batch.h"

/* Adds a row's input, and with batch_add_example also its label or target. */
void batch_add_row_input(Batch *batch, const Split *split, size_t row);
void batch_add_example(Batch *batch, const Dataset *dataset, const Split *split, size_t row);
void batch_shape_add_example(BatchShape *shape, const Dataset *dataset, const Split *split,
                             size_t row);
