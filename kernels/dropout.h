/* Counter-based dropout, the same on every back end. Whether an element is kept depends only on
 * the seed, its row and its column, so a backward pass recomputes the mask and stores none. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define KERNELS_INLINE static inline __host__ __device__
#else
#define KERNELS_INLINE static inline
#endif

/* All zeros keeps everything. */
typedef struct {
    uint32_t keys[2];
    uint32_t threshold; /* the probability of dropping, in 65,536ths */
    uint32_t first_row; /* added to each row: a micro-batch gets the masks of its whole batch */
} Dropout;

KERNELS_INLINE uint32_t dropout_mix(uint32_t x) {
    x = (x ^ (x >> 16)) * 0x7feb352dU;
    x = (x ^ (x >> 15)) * 0x846ca68bU;
    return x ^ (x >> 16);
}

/* `site` tells apart the places in a model that drop out. The probability is in [0, 1). */
KERNELS_INLINE Dropout dropout_make(float probability, uint64_t seed, uint32_t step,
                                    uint32_t site) {
    uint32_t low = dropout_mix(dropout_mix((uint32_t)seed + 0x9e3779b9U) + step);
    uint32_t high = dropout_mix(dropout_mix((uint32_t)(seed >> 32) + 0x85ebca6bU) + site);
    uint32_t threshold = ((uint32_t)(probability * 131072.0f) + 1) / 2;
    Dropout dropout = {{dropout_mix(low + high), high}, threshold < 65535 ? threshold : 65535, 0};
    return dropout;
}

/* What kept elements are multiplied by. */
KERNELS_INLINE float dropout_scale(Dropout dropout) {
    return 65536.0f / (float)(65536 - dropout.threshold);
}

/* `head` is 0 outside attention. */
KERNELS_INLINE uint32_t dropout_row_key(Dropout dropout, uint32_t row, uint32_t head) {
    uint32_t mixed = dropout_mix((dropout.first_row + row) ^ dropout.keys[0]);
    return dropout_mix(mixed + dropout.keys[1] + head * 0x85ebca6bU);
}

/* One hash serves two columns: the low half for column 2 * pair, the high half for the next. */
KERNELS_INLINE uint32_t dropout_pair_bits(uint32_t row_key, uint32_t pair) {
    return dropout_mix(row_key + pair * 0x9e3779b9U);
}

KERNELS_INLINE bool dropout_keeps(Dropout dropout, uint32_t row_key, uint32_t column) {
    uint32_t bits = dropout_pair_bits(row_key, column / 2);
    return (column % 2 ? bits >> 16 : bits & 0xffff) >= dropout.threshold;
}
