/* Attention's matrix tiles: rows of one head in shared memory, and the two products that a warp
 * forms from them. bf16 uses the tensor cores. fp32 uses plain arithmetic with the same layout of
 * results, so that everything above this file is written once. */
#pragma once

#include "kernels/cuda/strips.cuh"

constexpr int WARP_ROWS = 16, QUAD_LANES = 4;

/* DEPTH is the head's size, rounded up. The padding spreads rows over the memory banks. */
template <class T, int DEPTH> constexpr int PITCH = DEPTH + VECTOR_BYTES / sizeof(T);

INLINE int lane() {
    return threadIdx.x % WARP;
}

/* A lane holds two of a warp's 16 rows, and two of every eight columns. */
INLINE int lane_row(int half) {
    return lane() / QUAD_LANES + 8 * half;
}

INLINE int lane_column(int group) {
    return 8 * group + 2 * (lane() % QUAD_LANES);
}

/* A warp's [16, WIDTH] floats, in the tensor cores' layout. */
template <int WIDTH> struct Fragment {
    float groups[WIDTH / 8][4];

    /* Calls visit(value, half, column, others' values...), where lane_row(half) is the row. */
    template <class Visit, class... Others> INLINE void each(Visit visit, Others &...others) {
#pragma unroll
        for (int group = 0; group < WIDTH / 8; group++)
#pragma unroll
            for (int i = 0; i < 4; i++)
                visit(groups[group][i], i / 2, lane_column(group) + i % 2,
                      others.groups[group][i]...);
    }

    /* `to` is where the row's first column goes, aligned for a pair. */
    template <class T> INLINE void store_row(int half, T *to, float scale = 1) const {
        unrolled<WIDTH / 8>([&](int group) {
            const float *pair = groups[group] + 2 * half;
            write_aligned(to + lane_column(group), Floats<2>{{pair[0] * scale, pair[1] * scale}});
        });
    }
};

/* a[16, DEPTH] b[WIDTH, DEPTH]', both in shared memory. */
template <int WIDTH, int DEPTH> INLINE Fragment<WIDTH> dot_rows(const Bf16 *a, const Bf16 *b) {
    constexpr int pitch = PITCH<Bf16, DEPTH>;
    a += lane() % 16 * pitch + lane() / 16 * 8;
    b += (lane() % 8 + lane() / 16 * 8) * pitch + lane() / 8 % 2 * 8;
    Fragment<WIDTH> c = {};
    unrolled<DEPTH / 16>([&](int k) {
        uint32_t left[4], right[4];
        load_matrices(left, a + 16 * k);
        unrolled<WIDTH / 16>([&](int n) {
            load_matrices(right, b + 16 * n * pitch + 16 * k);
            mma_bf16(c.groups[2 * n], left, right[0], right[1]);
            mma_bf16(c.groups[2 * n + 1], left, right[2], right[3]);
        });
    });
    return c;
}

template <int WIDTH, int DEPTH> INLINE Fragment<WIDTH> dot_rows(const float *a, const float *b) {
    constexpr int pitch = PITCH<float, DEPTH>;
    Fragment<WIDTH> c = {};
#pragma unroll 1
    for (int k = 0; k < DEPTH; k += 4)
        c.each([&](float &sum, int half, int column) {
            Floats<4> left = read_aligned<4>(a + lane_row(half) * pitch + k);
            Floats<4> right = read_aligned<4>(b + column * pitch + k);
            unrolled<4>([&](int i) { sum += left[i] * right[i]; });
        });
    return c;
}

/* c += weights[16, COUNT] b[COUNT, DEPTH], with b in shared memory. */
template <int COUNT, int DEPTH>
INLINE void add_weighted_rows(Fragment<DEPTH> &c, const Fragment<COUNT> &weights, const Bf16 *b) {
    constexpr int pitch = PITCH<Bf16, DEPTH>;
    b += lane() % 16 * pitch + lane() / 16 * 8;
    unrolled<COUNT / 16>([&](int k) {
        uint32_t left[4], right[4];
        unrolled<4>([&](int i) {
            const float *pair = weights.groups[2 * k + i / 2] + 2 * (i % 2);
            left[i] = pack_bf16(pair[0], pair[1]);
        });
        unrolled<DEPTH / 16>([&](int n) {
            load_matrices_transposed(right, b + 16 * k * pitch + 16 * n);
            mma_bf16(c.groups[2 * n], left, right[0], right[1]);
            mma_bf16(c.groups[2 * n + 1], left, right[2], right[3]);
        });
    });
}

/* The four lanes that share a row take turns to lend their weights. */
template <int COUNT, int DEPTH>
INLINE void add_weighted_rows(Fragment<DEPTH> &c, const Fragment<COUNT> &weights, const float *b) {
#pragma unroll 1
    for (int lender = 0; lender < QUAD_LANES; lender++)
        unrolled<COUNT / 4>([&](int i) {
            int source = lane() / QUAD_LANES * QUAD_LANES + lender;
            float top = __shfl_sync(ALL_LANES, weights.groups[i / 2][i % 2], source);
            float bottom = __shfl_sync(ALL_LANES, weights.groups[i / 2][i % 2 + 2], source);
            const float *row = b + (i / 2 * 8 + 2 * lender + i % 2) * PITCH<float, DEPTH>;
            unrolled<DEPTH / 8>([&](int group) {
                Floats<2> pair = read_aligned<2>(row + lane_column(group));
                unrolled<4>(
                    [&](int j) { c.groups[group][j] += (j < 2 ? top : bottom) * pair[j % 2]; });
            });
        });
}

/* One head's rows of one sequence, in device memory. */
template <class T> struct Rows {
    T *start;
    int count, width, stride;
    const int32_t *lookup; /* optional: row i is lookup[i] strides from `start` */

    INLINE T *row(int i) const {
        return start + static_cast<size_t>(lookup ? lookup[i] : i) * stride;
    }
};

/* Calls copy(to, row, column) for this thread's vectors of a tile. Rows past the end repeat the
 * last one; whatever they lead to is masked or never stored. */
template <int DEPTH, class T, class Copy>
INLINE void each_own_vector(T *tile, int first, int count, int last, Copy copy) {
    constexpr int N = VECTOR_BYTES / sizeof(T), PER_ROW = DEPTH / N;
    int column = threadIdx.x % PER_ROW * N;
#pragma unroll 1
    for (int row = threadIdx.x / PER_ROW; row < count; row += blockDim.x / PER_ROW)
        copy(tile + row * PITCH<T, DEPTH> + column, min(first + row, last), column);
}

template <class T> INLINE void fetch_vector(T *to, const T *from, int available) {
    constexpr int N = VECTOR_BYTES / sizeof(T);
    if (Packed<T, N>::fits(from, available))
        return copy_async(to, from);
#pragma unroll 1
    for (int i = 0; i < N; i++)
        to[i] = i < available ? from[i] : T{};
}

/* The block starts to copy `count` rows from `first` on. Columns past the head's end become zero.
 */
template <int DEPTH, class T> INLINE void fetch_rows(T *tile, Rows<T> rows, int first, int count) {
    auto misalignment =
        (reinterpret_cast<uintptr_t>(rows.start) | rows.stride * sizeof(T)) % VECTOR_BYTES;
    if (rows.width == DEPTH && misalignment == 0 && !rows.lookup)
        each_own_vector<DEPTH>(tile, first, count, rows.count - 1, [&](T *to, int row, int column) {
            copy_async(to, rows.start + column + static_cast<int64_t>(row) * rows.stride);
        });
    else
        each_own_vector<DEPTH>(tile, first, count, rows.count - 1, [&](T *to, int row, int column) {
            fetch_vector(to, rows.row(row) + column, rows.width - column);
        });
}

/* A warp writes its 16 rows, each times its scale. They pass through `tile`, which the warp no
 * longer needs, so that they leave in whole vectors. */
template <int DEPTH, class T>
INLINE void store_rows(Rows<T> rows, int first, const Fragment<DEPTH> &values, Floats<2> scales,
                       T *tile) {
    constexpr int N = VECTOR_BYTES / sizeof(T), PER_ROW = DEPTH / N, pitch = PITCH<T, DEPTH>;
    __syncwarp();
    unrolled<2>(
        [&](int half) { values.store_row(half, tile + lane_row(half) * pitch, scales[half]); });
    __syncwarp();
    int column = lane() % PER_ROW * N;
#pragma unroll 1
    for (int row = lane() / PER_ROW; row < min(WARP_ROWS, rows.count - first);
         row += WARP / PER_ROW)
        write(rows.row(first + row) + column, rows.width - column,
              read_aligned<N>(tile + row * pitch + column));
}
