/* What a kernel sees on the stand-in: CUDA's built-in names, and kernels/cuda/intrinsics.cuh's.
 *
 * Blocks run one after another, and each thread is a fiber. A warp runs as far as it can before
 * the next starts, and every other block runs its warps and lanes backwards, so that a missing
 * barrier gives a wrong result. */
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "kernels/bf16.h"

#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)

struct dim3 {
    unsigned x, y, z;
    dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
        : x(width), y(height), z(depth) {}
};
extern dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace stand_in {

constexpr int WARP_LANES = 32;

struct ThreadBody {
    void (*run)(void *closure);
    void *closure;
};
void run_grid(dim3 grid, dim3 block, size_t shared_bytes, ThreadBody kernel);

[[noreturn]] void fault(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Runs once, when the whole warp has arrived from the same line, on each lane's operands. */
using WarpOperation = void (*)(void *const operands[WARP_LANES]);
void meet_warp(WarpOperation operation, void *operands, int line);
void meet_block(int line);

void *shared_base();
void require_shared(const void *address, size_t bytes, size_t alignment);
uint64_t shuffle(unsigned mask, uint64_t bits, int source_lane, int line);
int lane_number();

} // namespace stand_in

inline void __syncthreads(int line = __builtin_LINE()) {
    stand_in::meet_block(line);
}

inline void __syncwarp(int line = __builtin_LINE()) {
    stand_in::meet_warp(nullptr, nullptr, line);
}

template <class T> T __shfl_sync(unsigned mask, T value, int lane, int line = __builtin_LINE()) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    bits = stand_in::shuffle(mask, bits, lane, line);
    memcpy(&value, &bits, sizeof value);
    return value;
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int flip, int line = __builtin_LINE()) {
    return __shfl_sync(mask, value, stand_in::lane_number() ^ flip, line);
}

template <class To, class From> To same_bits(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}
inline float __uint_as_float(uint32_t bits) {
    return same_bits<float>(bits);
}
inline uint32_t __float_as_uint(float value) {
    return same_bits<uint32_t>(value);
}
inline float rsqrtf(float x) {
    return 1.0f / sqrtf(x);
}
/* CUDA's overloads for mixed types compare as unsigned, so none is allowed. */
template <class A, class B> void min(A, B) = delete;
template <class A, class B> void max(A, B) = delete;
inline int min(int a, int b) {
    return a < b ? a : b;
}
inline int max(int a, int b) {
    return a > b ? a : b;
}

template <class T> T *shared_memory() {
    return static_cast<T *>(stand_in::shared_base());
}
inline float fast_exp2(float x) {
    return exp2f(x);
}
inline uint32_t pack_bf16(float low, float high) {
    return bf16_from_float(low) | static_cast<uint32_t>(bf16_from_float(high)) << 16;
}
/* The destination holds NaN until this thread waits. */
void copy_async(void *shared, const void *global);
void wait_for_copies();
void load_matrices(uint32_t (&matrices)[4], const void *row);
void load_matrices_transposed(uint32_t (&matrices)[4], const void *row);
void mma_bf16(float (&c)[4], const uint32_t (&a)[4], uint32_t b_low, uint32_t b_high);
