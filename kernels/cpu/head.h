/* One head of one sequence, as attention works on it: floats in a worker's scratch, and a block
 * of queries at a time. Scores are held as [key, query], so that a vector spans queries and softmax
 * never reduces across one. Columns past a block's last query or a head's size hold rubbish, which
 * no other column depends on. */
#pragma once

#include "kernels/cpu/rows.h"
#include "kernels/cpu/tiles.h"

#define head_lay_out ISA_NAME(head_lay_out)
#define head_read ISA_NAME(head_read)
#define head_write ISA_NAME(head_write)

enum { QUERY_BLOCK = LANES == 16 ? 64 : 48 };

typedef struct {
    const Worker *worker;
    const Attention *attention;
    int size;
    int index;                /* which head */
    int first_query, queries; /* the sequence's rows */
    int first_key, keys;
    int row, count;        /* the block's rows */
    int position, visible; /* its first query's position, and the keys that its last sees */

    Matrix k, v, dk, dv;     /* [key, size] */
    Matrix q, dy, result;    /* [query, size] */
    Matrix turned;           /* [size, query] */
    Matrix scores, d_scores; /* [key, query] */

    /* By the query's position minus the key's, which may be negative. */
    int32_t *buckets;
    float *bias, *d_bias;
    /* DeBERTa's terms, over the buckets that the sequence reaches, from first_bucket on. */
    int first_bucket, bucket_count;
    Matrix position_keys, position_queries; /* [bucket, size] */
    Matrix turned_positions;                /* [size, bucket] */
    Matrix by_query;                        /* [bucket, query] */
    Matrix by_key, d_by_key;                /* [key, bucket] */
    /* This worker's part of the gradients, at the start of its scratch: T5's [bucket, head], or
     * DeBERTa's [2, head, bucket, size]. */
    Matrix sums;
    size_t sums_floats;
} Head;

/* Points the buffers into the worker's scratch, and returns how many floats they take. A worker
 * with no scratch serves for measuring. */
size_t head_lay_out(Head *head, const Worker *worker);

/* This head's columns of a [rows, heads * size] matrix. */
static inline Rows head_columns(const Head *head, const void *data, int stride) {
    Rows all = rows_at(head->worker, data, head->attention->heads * head->size, stride);
    return columns_of(all, (size_t)head->index * head->size, head->size);
}

/* Copies `count` rows, from `first` on. With `table`, those are the entries that name the rows. */
void head_read(Matrix to, Rows from, const int32_t *table, int first, int count);
/* Scales `from` in place. */
void head_write(Rows to, int first, int count, Matrix from, float scale);
