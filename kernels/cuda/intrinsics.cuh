/* All the PTX and CUDA-only syntax of the back end. The rest is plain C++, so the tests can build
 * it with a host compiler against a <cuda_runtime.h> of their own that defines these same names. */
#pragma once

#include <cuda_runtime.h>
#include <math.h>
#include <stdint.h>

#define INLINE __device__ __forceinline__

/* Code for older cards leaves out the bf16 tensor-core kernels, which never run there. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
#define AMPERE_OR_LATER 0
#else
#define AMPERE_OR_LATER 1
#endif

#ifdef __CUDACC__

template <class... Parameters>
void launch_kernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, size_t shared_bytes,
                   cudaStream_t stream, Parameters... arguments) {
    kernel<<<grid, block, shared_bytes, stream>>>(arguments...);
}

/* The block's shared memory, whose size the launch gives. */
template <class T> INLINE T *shared_memory() {
    extern __shared__ __align__(16) unsigned char block_shared_bytes[];
    return reinterpret_cast<T *>(block_shared_bytes);
}

INLINE uint32_t shared_address(const void *pointer) {
    return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

INLINE float fast_exp2(float x) {
    float y;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
    return y;
}

/* Rounds to the nearest. The instruction takes the high half first. */
INLINE uint32_t pack_bf16(float low, float high) {
    uint32_t pair = 0;
#if AMPERE_OR_LATER
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
#else
    __trap();
#endif
    return pair;
}

/* 16 aligned bytes, which arrive by this thread's next wait_for_copies(). */
INLINE void copy_async(void *shared, const void *global) {
#if AMPERE_OR_LATER
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(shared)),
                 "l"(__cvta_generic_to_global(global))
                 : "memory");
#else
    *static_cast<uint4 *>(shared) = *static_cast<const uint4 *>(global);
#endif
}

INLINE void wait_for_copies() {
#if AMPERE_OR_LATER
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/* Four 8x8 matrices of 16-bit values from shared memory. Lane l points at row l % 8 of matrix l /
 * 8, and gets columns 2 (l % 4) and the next of row l / 4 of each. */
INLINE void load_matrices(uint32_t (&matrices)[4], const void *row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(matrices[0]), "=r"(matrices[1]), "=r"(matrices[2]), "=r"(matrices[3])
                 : "r"(shared_address(row))
                 : "memory");
}

INLINE void load_matrices_transposed(uint32_t (&matrices)[4], const void *row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(matrices[0]), "=r"(matrices[1]), "=r"(matrices[2]), "=r"(matrices[3])
                 : "r"(shared_address(row))
                 : "memory");
}

/* c[16, 8] += a[16, 16] b[8, 16]', in 8x8 matrices laid out as load_matrices gives them. Those of
 * `a` and `c` go down first, then across. */
INLINE void mma_bf16(float (&c)[4], const uint32_t (&a)[4], uint32_t b_low, uint32_t b_high) {
#if AMPERE_OR_LATER
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b_low), "r"(b_high));
#else
    __trap();
#endif
}

#endif
