#include "trial-runner/finetune/weights/stored_tensor.h"

#include <string.h>

#include "kernels/bf16.h"

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

typedef union {
    uint32_t bits;
    float value;
} Float;

static uint32_t half_at(const uint8_t *from, size_t index) {
    uint16_t half = 0;
    memcpy(&half, from + index * sizeof half, sizeof half);
    return half;
}

static void widen_fp64(const uint8_t *from, float *to, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double value = 0;
        memcpy(&value, from + i * sizeof value, sizeof value);
        to[i] = (float)value;
    }
}

static void widen_fp32(const uint8_t *from, float *to, size_t count) {
    memcpy(to, from, count * sizeof *to);
}

/* Masks in place of branches, so that the loop vectorises. */
static void widen_fp16(const uint8_t *restrict from, float *restrict to, size_t count) {
    const uint32_t rebias = (127U - 15U) << 23;
    for (size_t i = 0; i < count; i++) {
        uint32_t half = half_at(from, i), magnitude = half & 0x7fff;
        uint32_t if_tiny = -(uint32_t)(magnitude < 0x400);
        uint32_t if_not_finite = -(uint32_t)(magnitude >= 0x7c00);
        Float tiny = {.value = (float)(int32_t)magnitude * 0x1p-24F};
        uint32_t normal = (magnitude << 13) + rebias + (rebias & if_not_finite);
        Float wide = {(half & 0x8000) << 16 | (tiny.bits & if_tiny) | (normal & ~if_tiny)};
        to[i] = wide.value;
    }
}

static void widen_bf16(const uint8_t *restrict from, float *restrict to, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] = bf16_to_float(half_at(from, i));
}

const ElementType *element_type_named(const char *name) {
    static const ElementType types[] = {
        {"F64", "DoubleStorage", 8, widen_fp64}, {"F32", "FloatStorage", 4, widen_fp32},
        {"F16", "HalfStorage", 2, widen_fp16},   {"BF16", "BFloat16Storage", 2, widen_bf16},
        {"I64", "LongStorage", 8, NULL},         {"I32", "IntStorage", 4, NULL},
        {"I16", "ShortStorage", 2, NULL},        {"I8", "CharStorage", 1, NULL},
        {"U8", "ByteStorage", 1, NULL},          {"BOOL", "BoolStorage", 1, NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_equal(name, types[i].safetensors_name) || g_str_equal(name, types[i].torch_name))
            return &types[i];
    return NULL;
}

size_t tensor_shape_size(const TensorShape *tensor) {
    size_t size = 1;
    for (int axis = 0; axis < tensor->rank; axis++)
        size *= (size_t)tensor->shape[axis];
    return size;
}

static void clear_tensor(void *tensor) {
    g_free((char *)((StoredTensor *)tensor)->shape.name);
}

GArray *stored_tensors_new(void) {
    GArray *tensors = g_array_new(false, false, sizeof(StoredTensor));
    g_array_set_clear_func(tensors, clear_tensor);
    return tensors;
}

void stored_tensors_add(GArray *tensors, const StoredTensor *tensor) {
    StoredTensor copy = *tensor;
    copy.shape.name = g_strdup(tensor->shape.name);
    g_array_append_val(tensors, copy);
}

void stored_tensor_set_dense(StoredTensor *tensor) {
    uint64_t stride = 1;
    for (int axis = tensor->shape.rank - 1; axis >= 0; axis--) {
        tensor->strides[axis] = (int64_t)stride;
        stride *= (uint64_t)tensor->shape.shape[axis];
    }
}

bool stored_tensor_is_dense(const StoredTensor *tensor) {
    StoredTensor dense = *tensor;
    stored_tensor_set_dense(&dense);
    return memcmp(dense.strides, tensor->strides, sizeof dense.strides) == 0;
}

int64_t stored_tensor_extent_bytes(const StoredTensor *tensor) {
    int64_t count = 1, span = 1, reach = 0, bytes = 0;
    for (int axis = 0; axis < tensor->shape.rank; axis++) {
        int64_t size = tensor->shape.shape[axis], stride = tensor->strides[axis];
        if (size < 0 || stride < 0 || __builtin_mul_overflow(count, size, &count) ||
            __builtin_mul_overflow(MAX(size - 1, 0), stride, &reach) ||
            __builtin_add_overflow(span, reach, &span))
            return -1;
    }
    return __builtin_mul_overflow(count ? span : 0, tensor->type->size_bytes, &bytes) ? -1 : bytes;
}

void stored_tensor_gather(const StoredTensor *tensor, float *values) {
    size_t count = tensor_shape_size(&tensor->shape);
    for (size_t i = 0; i < count; i++) {
        size_t rest = i, offset = 0;
        for (int axis = tensor->shape.rank - 1; axis >= 0; axis--) {
            size_t size = (size_t)tensor->shape.shape[axis];
            offset += rest % size * (size_t)tensor->strides[axis];
            rest /= size;
        }
        tensor->type->widen(tensor->data + offset * tensor->type->size_bytes, values + i, 1);
    }
}
