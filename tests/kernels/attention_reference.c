#include "tests/kernels/attention_reference.h"

typedef struct {
    const AttentionModel *m;
    int row, head, position;
    int first_key, keys; /* those that it sees */
} Query;

static double *part(const Query *q, const Tensor *t, int row) {
    return at(t, row, q->head * q->m->a.head_size);
}

static double dot(const Query *q, const double *a, const double *b) {
    double sum = 0;
    for (int i = 0; i < q->m->a.head_size; i++)
        sum += a[i] * b[i];
    return sum;
}

static void add(const Query *q, double *to, double scale, const double *from) {
    for (int i = 0; i < q->m->a.head_size; i++)
        to[i] += scale * from[i];
}

static int key_row(const Query *q, int key) {
    return (int)value_or(q->m->key_rows, 0, q->first_key + key, q->first_key + key);
}

static int bucket_of(const Query *q, int key) {
    int reach = q->m->a.relative.reach;
    return (int)value_or(q->m->buckets, 0, CLAMP(key - q->position, -reach, reach) + reach, 0);
}

static double score(const Query *q, int key) {
    const AttentionModel *m = q->m;
    const double *query = part(q, m->q, q->row), *k = part(q, m->k, key_row(q, key));
    int bucket = bucket_of(q, key);
    double sum = dot(q, query, k);
    if (m->position_keys)
        sum += dot(q, query, part(q, m->position_keys, bucket)) +
               dot(q, k, part(q, m->position_queries, bucket));
    return m->a.scale * sum + value_or(m->bias, bucket, q->head, 0);
}

static double probability(const Query *q, int key) {
    return exp(score(q, key) - *at(q->m->log_sums, q->row, q->head));
}

static double kept(const Query *q, int key) {
    return dropout_factor(q->m->a.dropout, q->row, q->head, key);
}

static void forward_query(const Query *q) {
    const AttentionModel *m = q->m;
    double sum = 0;
    for (int key = 0; key < q->keys; key++)
        sum += exp(score(q, key));
    *at(m->log_sums, q->row, q->head) = log(sum);
    for (int key = 0; key < q->keys; key++)
        add(q, part(q, m->y, q->row), probability(q, key) * kept(q, key),
            part(q, m->v, key_row(q, key)));
}

/* Adds the gradients of a term d * a.b */
static void product_backward(const Query *q, double d, const Tensor *a, Tensor *da, int a_row,
                             const Tensor *b, Tensor *db, int b_row) {
    add(q, part(q, da, a_row), d, part(q, b, b_row));
    add(q, part(q, db, b_row), d, part(q, a, a_row));
}

static void score_backward(const Query *q, int key, double d) {
    const AttentionModel *m = q->m;
    int row = key_row(q, key), bucket = bucket_of(q, key);
    add_to(m->d_bias, bucket, q->head, d);
    d *= m->a.scale;
    product_backward(q, d, m->q, m->dq, q->row, m->k, m->dk, row);
    if (!m->position_keys)
        return;
    product_backward(q, d, m->q, m->dq, q->row, m->position_keys, m->d_position_keys, bucket);
    product_backward(q, d, m->k, m->dk, row, m->position_queries, m->d_position_queries, bucket);
}

static void backward_query(const Query *q) {
    const AttentionModel *m = q->m;
    const double *dy = part(q, m->dy, q->row);
    double expected = dot(q, dy, part(q, m->y, q->row));
    for (int key = 0; key < q->keys; key++) {
        double p = probability(q, key);
        add(q, part(q, m->dv, key_row(q, key)), p * kept(q, key), dy);
        score_backward(q, key,
                       p * (kept(q, key) * dot(q, dy, part(q, m->v, key_row(q, key))) - expected));
    }
}

static void each_query(const AttentionModel *m, void (*visit)(const Query *)) {
    for (int s = 0; s < m->a.sequences; s++) {
        int first = (int)m->query_offsets->values[s], end = (int)m->query_offsets->values[s + 1];
        int first_key = (int)m->key_offsets->values[s],
            keys = (int)m->key_offsets->values[s + 1] - first_key;
        for (int row = first; row < end; row++) {
            int position = m->a.causal ? keys - (end - row) : row - first;
            for (int head = 0; head < m->a.heads; head++)
                visit(
                    &(Query){m, row, head, position, first_key, m->a.causal ? position + 1 : keys});
        }
    }
}

void attention_reference(void *model) {
    clear(((AttentionModel *)model)->y);
    each_query(model, forward_query);
}

void attention_reference_backward(AttentionModel *m) {
    Tensor *overwritten[] = {m->dq, m->dk, m->dv, m->d_position_keys, m->d_position_queries};
    for (size_t i = 0; i < G_N_ELEMENTS(overwritten); i++)
        clear(overwritten[i]);
    each_query(m, backward_query);
}
