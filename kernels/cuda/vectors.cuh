/* Runs of adjacent elements, held as floats. They move in 16-byte accesses where their address and
 * length allow it, and one element at a time elsewhere, so one kernel serves every shape. */
#pragma once

#include "kernels/cuda/intrinsics.cuh"
#include "kernels/dropout.h"

constexpr int WARP = 32, CHUNK = 8, VECTOR_BYTES = 16;
constexpr float LOG2_E = 1.4426950408889634f;

struct Bf16 {
    uint16_t bits;
};

/* Calls `visit(i)` for each i below N, unrolled, so that arrays indexed by i stay in registers. */
template <int N, class Visit> INLINE void unrolled(Visit visit) {
#pragma unroll
    for (int i = 0; i < N; i++)
        visit(i);
}

template <int N> struct Floats {
    float at[N];

    INLINE float &operator[](int i) {
        return at[i];
    }
    INLINE float operator[](int i) const {
        return at[i];
    }
    INLINE Floats operator+(Floats other) const {
        unrolled<N>([&](int i) { other[i] += at[i]; });
        return other;
    }
    INLINE Floats operator*(Floats other) const {
        unrolled<N>([&](int i) { other[i] *= at[i]; });
        return other;
    }
    INLINE float sum() const {
        float total = 0;
        unrolled<N>([&](int i) { total += at[i]; });
        return total;
    }
};
using Chunk = Floats<CHUNK>;

/* N elements as the words that one or two accesses move. */
template <class T, int N> struct Packed {
    static constexpr int BYTES = N * sizeof(T);
    static constexpr int ALIGNMENT = BYTES < VECTOR_BYTES ? BYTES : VECTOR_BYTES;
    alignas(ALIGNMENT) uint32_t words[BYTES / 4];

    static INLINE bool fits(const T *address, int available) {
        return available >= N && reinterpret_cast<uintptr_t>(address) % ALIGNMENT == 0;
    }
};

INLINE float widen(float value) {
    return value;
}
INLINE float widen(Bf16 value) {
    return __uint_as_float(static_cast<uint32_t>(value.bits) << 16);
}
INLINE void narrow(float *to, float value) {
    *to = value;
}
INLINE void narrow(Bf16 *to, float value) {
    to->bits = static_cast<uint16_t>(pack_bf16(value, 0));
}

INLINE uint32_t bits_of(float value) {
    return __float_as_uint(value);
}
INLINE uint32_t bits_of(Bf16 value) {
    return value.bits;
}

template <class T, int N> INLINE Floats<N> unpack(Packed<T, N> packed) {
    Floats<N> values;
    unrolled<N>([&](int i) {
        uint32_t word = packed.words[i * sizeof(T) / 4];
        values[i] = __uint_as_float(sizeof(T) == 4 ? word : i % 2 ? word & 0xffff0000 : word << 16);
    });
    return values;
}

template <int N, class T> INLINE Floats<N> read_aligned(const T *from) {
    return unpack(*reinterpret_cast<const Packed<T, N> *>(from));
}

template <int N, class T> INLINE void write_aligned(T *to, Floats<N> values) {
    Packed<T, N> packed;
    if constexpr (sizeof(T) == 4)
        unrolled<N>([&](int i) { packed.words[i] = __float_as_uint(values[i]); });
    else
        unrolled<N / 2>(
            [&](int i) { packed.words[i] = pack_bf16(values[2 * i], values[2 * i + 1]); });
    *reinterpret_cast<Packed<T, N> *>(to) = packed;
}

/* Only `available` elements exist, which may be none or more than N. The rest read as zero.
 * Unpacking stays outside the branch, so that a kernel's next load needn't wait for this one. */
template <int N = CHUNK, class T> INLINE Floats<N> read(const T *from, int available) {
    Packed<T, N> packed = {};
    if (Packed<T, N>::fits(from, available))
        packed = *reinterpret_cast<const Packed<T, N> *>(from);
    else
        unrolled<N>([&](int i) {
            if (i < available)
                packed.words[i * sizeof(T) / 4] |= bits_of(from[i]) << i * sizeof(T) % 4 * 8;
        });
    return unpack(packed);
}

template <int N, class T> INLINE void write(T *to, int available, Floats<N> values) {
    if (Packed<T, N>::fits(to, available))
        return write_aligned(to, values);
    unrolled<N>([&](int i) {
        if (i < available)
            narrow(to + i, values[i]);
    });
}

/* A thread's chunk of a row-major matrix. */
struct Place {
    int row, column, available;

    template <class T> INLINE Chunk load(const void *matrix, int stride) const {
        return read(static_cast<const T *>(matrix) + offset(stride), available);
    }
    template <class T> INLINE void store(void *matrix, int stride, Chunk values) const {
        write(static_cast<T *>(matrix) + offset(stride), available, values);
    }
    /* Of a vector that every row shares. One that is absent reads as zeros. */
    INLINE Chunk load_vector(const float *vector) const {
        return vector ? read(vector + column, available) : Chunk{};
    }
    INLINE Place in_row(int other_row) const {
        return {other_row, column, available};
    }
    INLINE size_t offset(int stride) const {
        return static_cast<size_t>(row) * stride + column;
    }

    INLINE Chunk drop(Dropout dropout, Chunk values) const {
        if (dropout.threshold == 0)
            return values;
        uint32_t key = dropout_row_key(dropout, row, 0);
        float scale = dropout_scale(dropout);
        unrolled<CHUNK>([&](int i) {
            values[i] = dropout_keeps(dropout, key, column + i) ? values[i] * scale : 0;
        });
        return values;
    }
};
