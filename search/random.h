/* Seeded random numbers (SplitMix64), whose state is one word, so that any point of a search can
 * start its own stream. */
#pragma once

#include <glib.h>
#include <math.h>
#include <stdint.h>

typedef uint64_t Random;

static inline uint64_t random_bits(Random *random) {
    uint64_t bits = *random += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

static inline Random random_stream(uint64_t seed, uint64_t stream) {
    Random random = random_bits(&seed) ^ stream;
    return random_bits(&random);
}

/* Between 0 and 1, and never either. */
static inline double random_uniform(Random *random) {
    return ((double)(random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

static inline int random_below(Random *random, int count) {
    return (int)(random_bits(random) % (uint64_t)count);
}

static inline double random_normal(Random *random) {
    double radius = sqrt(-2 * log(random_uniform(random)));
    return radius * cos(2 * G_PI * random_uniform(random));
}
