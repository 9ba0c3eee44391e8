/* Products of float matrices that sit in the cache, one register tile at a time. */
#pragma once

#include "kernels/cpu/simd.h"

#define multiply ISA_NAME(multiply)
#define transpose ISA_NAME(transpose)

/* As many sums as the registers hold beside one row of b. */
enum { TILE_ROWS = 6, TILE_VECTORS = LANES == 16 ? 4 : 2, TILE_COLUMNS = TILE_VECTORS * LANES };

typedef struct {
    float *data;
    ptrdiff_t stride;
} Matrix;

/* A left factor is read an element at a time, so it may lie either way. */
typedef struct {
    const float *data;
    ptrdiff_t row_step, column_step;
} Factor;

static inline Matrix matrix_of(const void *data, int stride) {
    return (Matrix){(float *)data, stride};
}

static inline Factor plain(Matrix matrix) {
    return (Factor){matrix.data, matrix.stride, 1};
}

static inline Factor transposed(Matrix matrix) {
    return (Factor){matrix.data, 1, matrix.stride};
}

static inline float *row_of(Matrix matrix, ptrdiff_t row) {
    return matrix.data + row * matrix.stride;
}

static inline Matrix corner(Matrix matrix, ptrdiff_t row, ptrdiff_t column) {
    return (Matrix){row_of(matrix, row) + column, matrix.stride};
}

/* c[m, n] = start + a[m, k] b[k, n]. The rows of b, c and start have room for n rounded up to
 * LANES. */
typedef struct {
    int m, n, k;
    Factor a;
    Matrix b, c;
    Matrix start; /* c to accumulate, a stride of 0 for a bias, or no data for zero */
} Multiply;

void multiply(const Multiply *product);
/* to[columns, rows] = scale * from[rows, columns]', fastest where both are multiples of 4. */
void transpose(Matrix to, Matrix from, int rows, int columns, float scale);
