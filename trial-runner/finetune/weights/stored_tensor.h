/* A tensor as a file holds it: any element type, any strides, and no alignment. */
#pragma once

#include "trial-runner/finetune/weights/weights.h"

typedef struct {
    const char *safetensors_name;
    const char *torch_name;
    size_t size_bytes;
    /* NULL for a type that no trainable weight has. */
    void (*widen)(const uint8_t *from, float *to, size_t count);
} ElementType;

/* By either of its names; NULL for one that we don't know. */
const ElementType *element_type_named(const char *name);

typedef struct {
    TensorShape shape; /* owns its name */
    const ElementType *type;
    const uint8_t *data;
    int64_t strides[TENSOR_MAX_RANK]; /* in elements */
} StoredTensor;

/* An array of StoredTensor that frees their names. */
GArray *stored_tensors_new(void);
/* Appends a copy of the tensor and of its name. */
void stored_tensors_add(GArray *tensors, const StoredTensor *tensor);

void stored_tensor_set_dense(StoredTensor *tensor);
bool stored_tensor_is_dense(const StoredTensor *tensor);
/* The bytes from the first element to the end of the last; -1 where a size or stride is negative,
 * or the tensor is too large to count. */
int64_t stored_tensor_extent_bytes(const StoredTensor *tensor);
/* Follows the strides, one element at a time. */
void stored_tensor_gather(const StoredTensor *tensor, float *values);
