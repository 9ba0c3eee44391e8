/* A checkpoint's tensors, mapped into memory and read by name as fp32. It reads safetensors and
 * PyTorch's own files, whole or sharded, and never runs pickled code. A truncated or malformed file
 * is ERROR_INPUT when it is opened, and the message names it. Threads may share open weights. */
#pragma once

#include <stdint.h>

#include "common/error.h"

enum { TENSOR_MAX_RANK = 6 };

typedef struct {
    const char *name;
    int rank;
    int64_t shape[TENSOR_MAX_RANK];
} TensorShape;

size_t tensor_shape_size(const TensorShape *tensor);

typedef struct Weights Weights;

/* The first there is of model.safetensors, its index of shards, pytorch_model.bin and its index. */
Weights *weights_open(const char *folder, Error *error);
/* One file: safetensors if its name ends in .safetensors, and otherwise PyTorch's. */
Weights *weights_open_file(const char *path, Error *error);
void weights_close(Weights *weights);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Weights, weights_close)

/* Names are the file's own. NULL where there is none; a tensor lives until the weights are closed.
 */
const TensorShape *weights_find(const Weights *weights, const char *name);

/* Writes the tensor's `count` values in row-major order, then lets go of the file's pages, so that
 * a loaded model isn't resident twice. Fails where the tensor is missing, has another size, or
 * holds anything but fp64, fp32, fp16 or bf16. */
bool weights_read(const Weights *weights, const char *name, float *values, size_t count,
                  Error *error);
