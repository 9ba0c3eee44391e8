/* Operations work on one row of floats at a time, in passes that stay in the first-level cache.
 * An fp32 row is used where it lies; a bf16 row goes through a buffer. Wherever a function here
 * writes a row, that may be one that it reads. */
#pragma once

#include <math.h>

#include "kernels/bf16.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/simd.h"

typedef struct {
    void *data;
    size_t stride;
    int width;
    bool bf16;
} Rows;

static inline Rows rows_at(const Worker *worker, const void *data, int width, int stride) {
    return (Rows){(void *)data, stride_or(stride, width), width, worker->bf16};
}

static inline void *row_address(Rows rows, size_t row) {
    return (char *)rows.data + row * rows.stride * (rows.bf16 ? 2 : 4);
}

static inline Rows columns_of(Rows rows, size_t first, int width) {
    return (Rows){(char *)rows.data + first * (rows.bf16 ? 2 : 4), rows.stride, width, rows.bf16};
}

static inline const float *read_row(Rows rows, size_t row, float *buffer) {
    if (!rows.bf16)
        return row_address(rows, row);
    const uint16_t *narrow = row_address(rows, row);
    SIMD_FOR (int i = 0; i < rows.width; i++)
        buffer[i] = bf16_to_float(narrow[i]);
    return buffer;
}

/* Where to compute a row so that write_row has the least left to do. */
static inline float *row_target(Rows rows, size_t row, float *buffer) {
    return rows.bf16 || !rows.data ? buffer : row_address(rows, row);
}

static inline void copy_row(float *to, const float *from, int width) {
    if (to != from)
        memcpy(to, from, width * sizeof(float));
}

/* Does nothing for rows without data. */
static inline void write_row(Rows rows, size_t row, const float *values) {
    if (!rows.data)
        return;
    if (!rows.bf16) {
        copy_row(row_address(rows, row), values, rows.width);
        return;
    }
    uint16_t *narrow = row_address(rows, row);
    SIMD_FOR (int i = 0; i < rows.width; i++)
        narrow[i] = bf16_from_float(values[i]);
}

static inline float *zero_row(float *row, size_t width) {
    return memset(row, 0, width * sizeof(float));
}

static inline float *add_rows(float *to, const float *a, const float *b, int width) {
    SIMD_FOR (int i = 0; i < width; i++)
        to[i] = a[i] + b[i];
    return to;
}

static inline float *multiply_rows(float *to, const float *a, const float *b, int width) {
    SIMD_FOR (int i = 0; i < width; i++)
        to[i] = a[i] * b[i];
    return to;
}

/* to = from * scale + shift */
static inline float *scale_row(float *to, const float *from, float scale, float shift, int width) {
    SIMD_FOR (int i = 0; i < width; i++)
        to[i] = from[i] * scale + shift;
    return to;
}

/* The sum of a, or of a * b. Four running sums hide an addition's latency. */
ALWAYS_INLINE float sum_terms(const float *a, const float *b, bool times_b, int width) {
    Vector sums[4] = {0};
    int i = 0;
    for (; i + 4 * LANES <= width; i += 4 * LANES)
        UNROLLED_FOR (int v = 0; v < 4; v++) {
            Vector term = ((const Vector *)(a + i))[v];
            if (times_b)
                term *= ((const Vector *)(b + i))[v];
            sums[v] += term;
        }
    Vector lanes = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    float sum = 0;
    UNROLLED_FOR (int lane = 0; lane < LANES / 2; lane++)
        sum += lanes[lane] + lanes[lane + LANES / 2];
    for (; i < width; i++)
        sum += times_b ? a[i] * b[i] : a[i];
    return sum;
}

static inline float sum_row(const float *row, int width) {
    return sum_terms(row, NULL, false, width);
}

static inline float dot_rows(const float *a, const float *b, int width) {
    return sum_terms(a, b, true, width);
}

static inline float max_of_row(const float *row, int width) {
    float largest = -INFINITY;
#pragma omp simd reduction(max : largest) simdlen(4 * LANES)
    for (int i = 0; i < width; i++)
        largest = row[i] > largest ? row[i] : largest;
    return largest;
}

/* Returns `from` itself when nothing is dropped, and otherwise `to`. */
static inline const float *drop_row(Dropout dropout, int row, float *to, const float *from,
                                    int width) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the low half comes first");
    enum { CHUNK = 128 };
    if (!dropout.threshold)
        return from;
    uint32_t key = dropout_row_key(dropout, row, 0);
    float scale = dropout_scale(dropout);
    for (int start = 0; start < width; start += CHUNK) {
        union {
            uint32_t pairs[CHUNK / 2];
            uint16_t columns[CHUNK];
        } bits;
        SIMD_FOR (int i = 0; i < CHUNK / 2; i++)
            bits.pairs[i] = dropout_pair_bits(key, start / 2 + i);
        int count = min_int(CHUNK, width - start);
        SIMD_FOR (int i = 0; i < count; i++)
            to[start + i] =
                from[start + i] * (bits.columns[i] >= (int)dropout.threshold ? scale : 0);
    }
    return to;
}
