/* Attention in float64, one query and head at a time. */
#pragma once

#include "tests/kernels/rig.h"

typedef struct {
    Attention a;
    Tensor *query_offsets, *key_offsets, *key_rows, *buckets;
    Tensor *q, *k, *v, *bias, *position_keys, *position_queries, *y, *log_sums;
    Tensor *dy, *dq, *dk, *dv, *d_bias, *d_position_keys, *d_position_queries;
} AttentionModel;

/* Takes an AttentionModel, and sets y and log_sums. */
void attention_reference(void *model);
/* Follows attention_reference. */
void attention_reference_backward(AttentionModel *m);
