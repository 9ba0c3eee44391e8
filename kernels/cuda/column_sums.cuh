/* Sums over all of a matrix's rows with no atomics: each block writes the sums of its own rows, and
 * a second kernel adds those in order. */
#pragma once

#include "kernels/cuda/strips.cuh"

constexpr int MAX_TOTALS = 3;

struct PartialSums {
    float *totals[MAX_TOTALS]; /* each [width], or NULL if it isn't wanted */
    int width, blocks;
    float *sums; /* [MAX_TOTALS, blocks, width] */

    /* The whole block calls it, with each thread's sum over its own rows. */
    template <int TOTAL> INLINE void store(Chunk own) const {
        if (!totals[TOTAL])
            return;
        own = sum_down(own);
        if (threadIdx.y == 0)
            own_place(1, width, 0)
                .in_row(TOTAL * blocks + blockIdx.x)
                .store<float>(sums, width, own);
    }
};

/* Cuts `grid` down to the blocks that fill the GPU, which then take rows in turns, and gives
 * `partial`, whose totals and width are set, its memory. */
void partial_sums_prepare(Device &device, PartialSums &partial, Grid &grid);
void partial_sums_add_to_totals(Device &device, const PartialSums &partial);
