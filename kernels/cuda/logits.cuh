/* For kernels that give each row of logits a block. */
#pragma once

#include "kernels/cuda/strips.cuh"

/* A warp for a classifier's few classes, and a full block for a vocabulary. */
inline Grid block_per_row(int rows, int width) {
    return {dim3(rows), dim3(min(1024, round_up(divide_up(width, 16), WARP))), ACROSS_SHARED_BYTES};
}

template <class Visit> INLINE void each_own_column(int width, Visit visit) {
    for (int column = threadIdx.x; column < width; column += blockDim.x)
        visit(column);
}

/* Its two terms stay apart, so that large logits lose no precision. */
struct LogSoftmax {
    float largest, log_sum;

    INLINE float operator()(float logit) const {
        return logit - largest - log_sum;
    }
};

/* The whole block calls it. */
INLINE LogSoftmax log_softmax_of(const float *logits, int width) {
    float largest = -INFINITY, sum = 0;
    each_own_column(width, [&](int column) { largest = fmaxf(largest, logits[column]); });
    largest = reduce_across(largest, Larger{});
    each_own_column(width, [&](int column) { sum += expf(logits[column] - largest); });
    return {largest, logf(reduce_across(sum))};
}
