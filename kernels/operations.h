/* The arguments of each operation in kernels.h, and what it computes.
 *
 * - Pointers are to device memory unless marked "host". Host memory is read before a call returns.
 * - `void *` data has the back end's precision: activations, their gradients, and the working copy
 *   of a weight matrix. Parameters' masters and gradients are `float`. Arithmetic is in float.
 * - Matrices are row-major, with one row a token and no padding. A stride counts elements from one
 *   row to the next; 0 stands for the row's width. Only an element's own alignment is needed, but
 *   rows that start on 16 bytes are faster. Sizes are at least 1.
 * - A field marked "optional" may be NULL. Buffers overlap only where a comment allows it.
 * - A backward pass takes its forward pass's arguments again. It overwrites `void *` gradients and
 *   adds to `float *` ones. */
#pragma once

#include <stddef.h>

#include "kernels/dropout.h"

typedef enum { SPARSE_NEITHER, SPARSE_A, SPARSE_B } SparseFactor;

/* c[m, n] = scale * a[m, k] b[k, n] + bias, plus c itself with `accumulate`. For a linear layer
 * with weight w[out, in]: y = x w' is transpose_b; dx = dy w is plain; dw = dy' x is transpose_a
 * with c_is_float. */
typedef struct {
    int m, n, k;
    const void *a, *b;
    void *c;
    int a_stride, b_stride, c_stride;
    bool transpose_a; /* a is stored as [k, m] */
    bool transpose_b; /* b is stored as [n, k]; never both */
    bool c_is_float;
    bool accumulate;
    float scale;       /* 0 stands for 1 */
    const float *bias; /* optional [n]; never with `accumulate` */
    /* Two hints, which a back end may ignore. Neither goes with a bias or with the other. */
    SparseFactor sparse; /* which is mostly zeros */
    /* Optional, of a plain product without `accumulate`: [m, n], and mostly zeros. Where it is
     * zero, c may be set to zero too. */
    const void *wanted;
} Product;

/* sums[width] += the sum of x's rows: the gradient of a Product's bias. */
typedef struct {
    int rows, width;
    const void *x;
    int stride;
    float *sums;
} ColumnSums;

/* to[to_rows[i]] = from[from_rows[i]] for each i below `rows`, or += with `accumulate`: a gather,
 * a scatter, a strided copy or a sum. */
typedef struct {
    int rows, width;
    const void *from;
    void *to;
    int from_stride, to_stride;
    const int32_t *from_rows; /* optional; i without it */
    const int32_t *to_rows;   /* optional; i without it. No row twice. */
    bool accumulate;
} MoveRows;

enum { EMBED_MAX_TABLES = 3 };

/* y[row] = the sum over the tables of table[ids[row]]. */
typedef struct {
    int rows, width, table_count;
    const float *tables[EMBED_MAX_TABLES];
    const int32_t *ids[EMBED_MAX_TABLES]; /* host [rows] */
    void *y;
} Embed;

/* What an embedding row needs from the optimizer. One byte a row, zero at the start. */
enum { ROW_UNTOUCHED, ROW_HAS_MOMENTS, ROW_HAS_GRADIENT };

/* d_table[ids[row]] += dy[row], in a fixed order. A negative id is skipped. */
typedef struct {
    int rows, width;
    const int32_t *ids; /* host [rows], so that a back end can group them without waiting */
    const void *dy;
    float *d_table;
    uint8_t *row_states; /* optional; each id's becomes ROW_HAS_GRADIENT */
} EmbedGradients;

typedef enum {
    ACTIVATION_NONE,
    ACTIVATION_RELU,
    ACTIVATION_GELU, /* with erf */
    ACTIVATION_GELU_TANH,
    ACTIVATION_TANH,
} ActivationKind;

/* y = dropout(f(x + bias)). When `gated`, x is [rows, 2 * width], there is no bias, and
 * y = dropout(f(x's left half) * x's right half). */
typedef struct {
    int rows, width;
    ActivationKind kind;
    bool gated;
    const void *x;
    const float *bias; /* optional [width] */
    Dropout dropout;
    void *y; /* may be x, unless gated; the backward pass reads x, and not y */
} Activation;

typedef struct {
    const void *dy;
    void *dx;      /* shaped like x; may be x, or dy unless gated */
    float *d_bias; /* optional */
} ActivationGradients;

enum { NORM_MAX_WIDTH = 4096 };

/* sum = residual + dropout(x + bias)
 * y = output_dropout(normalise(sum) * gain + shift)
 * A post-norm model carries y on as its residual; a pre-norm model carries sum. */
typedef struct {
    int rows, width;
    bool rms; /* divide by the root mean square, without centring */
    float epsilon;
    const void *x;
    const float *bias;    /* optional [width] */
    const void *residual; /* optional */
    const float *gain;    /* [width] */
    const float *shift;   /* optional [width] */
    Dropout dropout, output_dropout;
    void *sum;         /* may be x or residual. Optional, unless a backward pass follows. */
    float *statistics; /* [rows, 2]: mean (0 for rms) and 1 / deviation. Optional like sum. */
    void *y;           /* may be x or residual, where that is not sum */
} Norm;

/* Reads sum, statistics and gain, and none of x, residual and y. */
typedef struct {
    const void *dy;
    const void *d_sum;                /* optional: what reaches sum other than through y */
    void *d_residual;                 /* optional: sum's whole gradient. May be dy or d_sum. */
    void *dx;                         /* optional; may be dy or d_sum, but not d_residual */
    float *d_bias, *d_gain, *d_shift; /* each optional */
} NormGradients;

/* Terms that depend on how far a key is from its query. With
 * b = buckets[clamp(key position - query position, -reach, reach) + reach], a score becomes
 * scale * (q.k + q.position_keys[b] + k.position_queries[b]) + bias[b, head]. */
typedef struct {
    const int32_t *buckets; /* [2 * reach + 1], each below bucket_count; NULL for no such terms */
    int reach, bucket_count;
    const float *bias; /* T5's: [bucket_count, heads] */
    /* DeBERTa's, both or neither, and never with `bias`, `causal` or `key_rows`:
     * [bucket_count, heads * head_size]. Each of `buckets` then equals the one before it, or is one
     * less. */
    const void *position_keys, *position_queries;
    int position_stride;
} Relative;

enum { ATTENTION_MAX_HEAD_SIZE = 128 };

/* y = dropout(softmax(scale * q k')) v for each sequence and head. Sequence s has the rows from
 * query_offsets[s] up to query_offsets[s + 1] of q and y, and likewise of k and v; at least one of
 * each. A row is [heads, head_size]. Positions count from a sequence's first query and first key,
 * except that with `causal` its last query is at its last key's position. Dropout takes the
 * query's row, the head and the key's position. */
typedef struct {
    int sequences, heads, head_size;
    const int32_t *query_offsets, *key_offsets; /* [sequences + 1], from 0 */
    int query_count, key_count;                 /* the last offsets */
    int max_queries, max_keys;                  /* at least the longest sequence's */
    const void *q, *k, *v;
    int q_stride, kv_stride;
    /* Optional [key_count], with no backward pass: key i is row key_rows[i] of k and v. So a
     * key-value cache only grows, and reordering beams only rewrites this table. */
    const int32_t *key_rows;
    float scale;
    bool causal; /* no query sees a later key; needs at least as many keys as queries */
    Relative relative;
    Dropout dropout;
    void *y;         /* [query_count, heads * head_size] */
    float *log_sums; /* [query_count, heads]. Optional, unless a backward pass follows. */
} Attention;

/* Reads q, k, v, y and log_sums. Each gradient has the stride of what it belongs to. */
typedef struct {
    const void *dy;
    void *dq, *dk, *dv;
    float *d_bias;                              /* optional */
    void *d_position_keys, *d_position_queries; /* with position_keys; every row is written */
} AttentionGradients;

typedef enum { LOSS_CROSS_ENTROPY, LOSS_BINARY_CROSS_ENTROPY, LOSS_SQUARED_ERROR } LossKind;

/* *total += scale * the sum of the losses: one a row for cross-entropy, else one an element. */
typedef struct {
    int rows, width;
    LossKind kind;
    const float *logits;
    const int32_t *labels; /* [rows], for cross-entropy */
    float smoothing;       /* for cross-entropy: the share of the target spread over all classes */
    const float *targets;  /* [rows, width], for the others */
    float scale;
    double *total;
    void *d_logits; /* optional: the gradient of what was added. May be logits in fp32. */
} Loss;

/* Each row's k best scores, best first, and the lower id first among equals. A score is the logit,
 * or its log-softmax. Then the score of each id in the row's history is, once, multiplied by
 * `penalty` if it is negative and divided by it otherwise. NaN ranks as minus infinity. */
typedef struct {
    int rows, width, k;
    float *logits; /* left undefined */
    bool log_softmax;
    const int32_t *history; /* optional [rows, history_length] */
    int history_length;
    float penalty;
    float *scores; /* [rows, k] */
    int32_t *ids;  /* [rows, k] */
} TopK;

/* A run of parameters with one rate and decay. Frozen parameters are in no segment. */
typedef struct {
    size_t offset, count;
    float rate_scale; /* times AdamW.rate */
    float weight_decay;
    bool keep_gradient; /* the next step overwrites the gradient, so it needn't be zeroed */
    /* Optional, for a table that only `embed` reads: its rows' states, which spare the work that
     * can't change the result. Such a segment has no working copy. */
    uint8_t *row_states;
    int row_width;
} Segment;

/* One step of PyTorch's AdamW over flat blocks that share their offsets. Gradients are first
 * multiplied by min(1, max_norm / (*gradient_norm + 1e-6)), and are zero afterwards. */
typedef struct {
    const Segment *segments; /* host */
    int segment_count;
    float *parameters, *gradients, *first_moments, *second_moments;
    void *working; /* gets the new parameters in bf16; NULL in fp32, where masters serve */
    float rate;
    double beta1, beta2;
    float epsilon;
    int step;             /* from 1 */
    float max_norm;       /* 0 for no clipping */
    float *gradient_norm; /* read only when clipping */
} AdamW;
