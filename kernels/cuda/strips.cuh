/* The layout of most kernels: threadIdx.x and blockIdx.y choose a chunk of columns, and threadIdx.y
 * and blockIdx.x a row. Sums across rows or columns run in an order that the shape alone fixes. */
#pragma once

#include "kernels/cuda/device.cuh"
#include "kernels/cuda/vectors.cuh"

constexpr unsigned ALL_LANES = 0xffffffff;
constexpr int STRIP_THREADS = 256;

/* One thread for each chunk of the matrix. */
inline Grid strips(int rows, int width, int threads_across = WARP, int threads = STRIP_THREADS) {
    int down = max(1, threads / threads_across);
    return {dim3(divide_up(rows, down), divide_up(width, threads_across * CHUNK)),
            dim3(threads_across, down)};
}

INLINE int own_row() {
    return blockIdx.x * blockDim.y + threadIdx.y;
}

/* For kernels with fewer threads than rows. */
INLINE int rows_per_turn() {
    return gridDim.x * blockDim.y;
}

/* Nothing is available past the last row or column. */
INLINE Place own_place(int rows, int width, int row = own_row()) {
    int column = (blockIdx.y * blockDim.x + threadIdx.x) * CHUNK;
    return {row, column, row < rows ? width - column : 0};
}

template <class T> INLINE T shuffle_xor(T value, int flip) {
    return __shfl_xor_sync(ALL_LANES, value, flip);
}

template <int N> INLINE Floats<N> shuffle_xor(Floats<N> values, int flip) {
    unrolled<N>([&](int i) { values[i] = shuffle_xor(values[i], flip); });
    return values;
}

/* Over each run of LANES lanes, all of which get the result. */
template <int LANES, class T, class Combine> INLINE T reduce_lanes(T value, Combine combine) {
#pragma unroll
    for (int flip = 1; flip < LANES; flip *= 2)
        value = combine(value, shuffle_xor(value, flip));
    return value;
}

struct Add {
    template <class T> INLINE T operator()(T a, T b) const {
        return a + b;
    }
};

struct Larger {
    INLINE float operator()(float a, float b) const {
        return fmaxf(a, b);
    }
};

/* Enough for reduce_across with values of up to 8 bytes. */
constexpr size_t ACROSS_SHARED_BYTES = WARP * 8;

/* Over threadIdx.x, for whole warps. The whole block calls it, and every thread gets its result. */
template <class T, class Combine = Add> INLINE T reduce_across(T value, Combine combine = {}) {
    value = reduce_lanes<WARP>(value, combine);
    int warps = blockDim.x / WARP;
    if (warps == 1)
        return value;
    T *results = shared_memory<T>() + threadIdx.y * warps;
    __syncthreads();
    if (threadIdx.x % WARP == 0)
        results[threadIdx.x / WARP] = value;
    __syncthreads();
    value = results[0];
#pragma unroll 1
    for (int warp = 1; warp < warps; warp++)
        value = combine(value, results[warp]);
    return value;
}

inline size_t down_shared_bytes(dim3 threads) {
    return threads.x * threads.y * sizeof(Chunk);
}

/* Over threadIdx.y. The whole block calls it, and the threads of its first row get the result. */
template <int N> INLINE Floats<N> sum_down(Floats<N> values) {
    float *column = shared_memory<float>() + threadIdx.x;
    auto slot = [&](unsigned row, int i) -> float & { return column[(row * N + i) * blockDim.x]; };
    __syncthreads();
    unrolled<N>([&](int i) { slot(threadIdx.y, i) = values[i]; });
    __syncthreads();
#pragma unroll 1
    for (unsigned row = 1; threadIdx.y == 0 && row < blockDim.y; row++)
        unrolled<N>([&](int i) { values[i] += slot(row, i); });
    return values;
}
