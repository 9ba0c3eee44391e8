/* exp without branches or calls, so that a loop around it vectorises as a whole. */
#pragma once

#include "kernels/cpu/rows.h"

/* Within 3e-7 of exp(x), relatively, for x from -87 to 88. It is 0 below that and undefined above,
 * and NaN stays NaN. With x = n ln 2 + r, exp(x) is 2^n times a minimax polynomial in r. */
ALWAYS_INLINE float exponential(float x) {
    const float rounder = 0x1.8p23f + 127; /* leaves n's biased exponent in the lowest bits */
    float shifted = x * 1.44269504f + rounder, n = shifted - rounder, power;
    float r = x - n * 0.693145752f - n * 1.42860682e-6f;
    uint32_t bits;
    memcpy(&bits, &shifted, sizeof bits);
    bits <<= 23;
    memcpy(&power, &bits, sizeof power);
    float high = 0.166676363f + r * (0.041897964f + r * 0.00829032897f);
    float value = power * (1 + r * (0.999999707f + r * (0.499991493f + r * high)));
    return x < -87 ? 0 : value;
}

ALWAYS_INLINE float sigmoid(float x) {
    float small = exponential(-fabsf(x));
    return (x < 0 ? small : 1) / (1 + small);
}

/* Sets `to` to exp(row - shift), and returns its sum. */
static inline float exponentiate_row(float *to, const float *row, float shift, int width) {
    SIMD_FOR (int i = 0; i < width; i++)
        to[i] = exponential(row[i] - shift);
    return sum_row(to, width);
}
