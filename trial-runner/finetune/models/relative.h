/* The attention terms that depend on distance: T5's bias, and DeBERTa's position vectors. */
#pragma once

#include "trial-runner/finetune/models/pass.h"

/* What the layers of a stack share. All zeros for a model without such terms. */
typedef struct {
    Relative relative;
    /* DeBERTa's table, normalised: only the bucket_count rows that this batch can reach. */
    int first_row;
    Norm norm;
    void *d_vectors;
} Distances;

/* For sequences of at most `longest` tokens. */
Distances distances_forward(Pass *pass, const Stack *stack, int longest);
/* After every layer's position_terms_backward. */
void distances_backward(Pass *pass, const Distances *distances);

/* One layer's use of DeBERTa's vectors, which go through its own query and key layers. */
typedef struct {
    Activation dropout;
    void *projected; /* [bucket_count, queries then keys] */
} PositionTerms;

Relative position_terms_forward(Pass *pass, const Distances *distances, const Linear *qkv,
                                PositionTerms *terms);
/* Takes the memory for the terms' gradients, and points `gradients` at it. */
void position_terms_expect(Pass *pass, const Distances *distances, AttentionGradients *gradients);
/* Adds to the gradients of `qkv`, so it follows that layer's own backward pass. */
void position_terms_backward(Pass *pass, const Distances *distances, const Linear *qkv,
                             const PositionTerms *terms, const AttentionGradients *gradients);
