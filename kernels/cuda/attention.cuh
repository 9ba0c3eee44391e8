/* What the attention kernels are told about a run of heads. */
#pragma once

#include "kernels/cuda/device.cuh"

/* What the keys' backward kernel needs of a query, in one 16-byte copy. */
struct alignas(16) QueryFacts {
    float log2_sum; /* of its exponentiated scores */
    float y_dot_dy;
    uint32_t dropout_key, unused;
};

/* The queries, or the keys. Arrays in scratch hold only this run's heads. */
struct Side {
    const int32_t *offsets;
    int count, longest;
    /* DeBERTa's: [heads, count, bucket_pitch], each row's product with each position's vector.
     * The backward pass then puts their gradients here. */
    void *position_scores;
    /* [heads, count, d_scores_pitch], by the other side's positions; NULL if nothing needs them. */
    void *d_scores;
    int d_scores_pitch;
};

struct Pass {
    Attention op; /* with its strides filled in */
    AttentionGradients gradients;
    int first_head, heads;
    Side queries, keys;
    int bucket_pitch;
    QueryFacts *facts;    /* [heads, query_count] */
    float *diagonal_sums; /* T5's: [heads, sequences, diagonal_count()] */

    /* The distances from a query to a key run from -(this) up to max_keys - 1. */
    __host__ INLINE int farthest_back() const {
        return (op.causal ? op.max_keys : op.max_queries) - 1;
    }
    __host__ INLINE int diagonal_count() const {
        return farthest_back() + op.max_keys;
    }
};

/* Rows of d_scores are padded to a multiple of this. */
constexpr int MAX_STEP = 32;

INLINE int bucket_of(const Relative &relative, int distance) {
    return relative.buckets[max(-relative.reach, min(distance, relative.reach)) + relative.reach];
}

void flash_forward(Device &device, const Pass &pass);
/* Writes dq, dk and dv, but for DeBERTa's terms, and the d_scores that are wanted. */
void flash_backward(Device &device, const Pass &pass);

/* Fills position_scores. */
void positions_forward(Device &device, const Pass &pass);
/* Both turn d_scores into the remaining gradients. */
void positions_backward(Device &device, const Pass &pass);
void bias_backward(Device &device, const Pass &pass);
