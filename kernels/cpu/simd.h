/* The files that include this are compiled once for each instruction set, which CPU_ISA names. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define ISA_PASTE(name, isa) name##_##isa
#define ISA_EXPAND(name, isa) ISA_PASTE(name, isa)
/* Keeps apart the copies of a function that other files call. */
#define ISA_NAME(name) ISA_EXPAND(name, CPU_ISA)

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define SIMD_FOR(...) _Pragma("omp simd") for (__VA_ARGS__)
#ifdef __clang__
#define UNROLLED_FOR(...) _Pragma("clang loop unroll(full)") for (__VA_ARGS__)
#else
#define UNROLLED_FOR(...) _Pragma("GCC unroll 16") for (__VA_ARGS__)
#endif

#if defined(__AVX512F__)
#define LANES 16
#elif defined(__AVX2__)
#define LANES 8
#else
#define LANES 4
#endif

typedef float Vector __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));

static inline int min_int(int a, int b) {
    return a < b ? a : b;
}

static inline int max_int(int a, int b) {
    return a > b ? a : b;
}

static inline int round_up(int count, int multiple) {
    return (count + multiple - 1) / multiple * multiple;
}
