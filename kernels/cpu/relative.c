#include "kernels/cpu/relative.h"

void relative_start(const Head *head) {
    const Relative *r = &head->attention->relative;
    int span = max_int(head->attention->max_queries, head->attention->max_keys);
    for (int ahead = -span; ahead <= span; ahead++)
        head->buckets[ahead] = r->buckets[r->reach - max_int(-r->reach, min_int(ahead, r->reach))];
    zero_row(head->sums.data, head->sums_floats);
}

static int last_query_position(const Head *head) {
    return (head->attention->causal ? head->keys : head->queries) - 1;
}

static void start_bias(Head *head) {
    const Attention *a = head->attention;
    int last = last_query_position(head);
    for (int ahead = last + 2 - head->queries - head->keys; ahead <= last; ahead++) {
        head->bias[ahead] = a->relative.bias[head->buckets[ahead] * a->heads + head->index];
        head->d_bias[ahead] = 0;
    }
}

static void add_bias(const Head *head) {
    for (int key = 0; key < head->visible; key++) {
        float *scores = row_of(head->scores, key);
        add_rows(scores, scores, head->bias + head->position - key, head->count);
    }
}

static void bias_block_backward(const Head *head) {
    for (int key = 0; key < head->visible; key++) {
        float *sums = head->d_bias + head->position - key;
        add_rows(sums, sums, row_of(head->d_scores, key), head->count);
    }
}

static void bias_head_backward(const Head *head) {
    int last = last_query_position(head);
    for (int ahead = last + 2 - head->queries - head->keys; ahead <= last; ahead++)
        row_of(head->sums, head->buckets[ahead])[head->index] += head->d_bias[ahead];
}

static void finish_bias(Head *head) {
    const Attention *a = head->attention;
    float *d_bias = ((const AttentionGradients *)head->worker->gradients)->d_bias;
    for (int bucket = 0; d_bias && bucket < a->relative.bucket_count; bucket++, d_bias += a->heads)
        add_rows(d_bias, d_bias, row_of(head->sums, bucket), a->heads);
}

static void start_positions(Head *head) {
    const Relative *r = &head->attention->relative;
    int first = head->first_bucket = head->buckets[1 - head->keys];
    int count = head->bucket_count = head->buckets[head->queries - 1] - first + 1;
    head_read(head->position_keys, head_columns(head, r->position_keys, r->position_stride), NULL,
              first, count);
    head_read(head->position_queries, head_columns(head, r->position_queries, r->position_stride),
              NULL, first, count);
    transpose(head->turned_positions, head->position_queries, count, head->size,
              head->attention->scale);
    multiply(&(Multiply){head->keys, count, head->size, plain(head->k), head->turned_positions,
                         head->by_key});
    for (int key = 0; head->worker->gradients && key < head->keys; key++)
        zero_row(row_of(head->d_by_key, key), count);
}

/* The buckets that a block reaches, counted from the sequence's first. */
typedef struct {
    int first, count;
} Reach;

static Reach block_reach(const Head *head) {
    int first = head->buckets[head->position + 1 - head->keys];
    return (Reach){first - head->first_bucket,
                   head->buckets[head->position + head->count - 1] - first + 1};
}

static void add_positions(const Head *head) {
    Reach reach = block_reach(head);
    multiply(&(Multiply){reach.count, head->count, head->size,
                         plain(corner(head->position_keys, reach.first, 0)), head->turned,
                         corner(head->by_query, reach.first, 0)});
    const float *by_query = head->by_query.data;
    for (int key = 0; key < head->keys; key++) {
        const int32_t *buckets = head->buckets + head->position - key;
        float *scores = row_of(head->scores, key), *by_key = row_of(head->by_key, key);
        for (int i = 0; i < head->count; i++) {
            int bucket = buckets[i] - head->first_bucket;
            scores[i] += by_query[bucket * QUERY_BLOCK + i] + by_key[bucket];
        }
    }
}

enum { OF_KEYS, OF_QUERIES };

static Matrix position_sums(const Head *head, int which, int bucket) {
    const Attention *a = head->attention;
    return corner(head->sums, (which * a->heads + head->index) * a->relative.bucket_count + bucket,
                  0);
}

/* by_query has served the scores, and now takes its own gradient. */
static void scatter_by_bucket(const Head *head) {
    float *by_query = head->by_query.data;
    for (int key = 0; key < head->keys; key++) {
        const int32_t *buckets = head->buckets + head->position - key;
        float *d_scores = row_of(head->d_scores, key), *by_key = row_of(head->d_by_key, key);
        for (int i = 0; i < head->count; i++) {
            int bucket = buckets[i] - head->first_bucket;
            float d = d_scores[i];
            by_query[bucket * QUERY_BLOCK + i] += d;
            by_key[bucket] += d;
        }
    }
}

static void positions_block_backward(const Head *head) {
    Reach reach = block_reach(head);
    Matrix d = corner(head->by_query, reach.first, 0);
    Matrix sums = position_sums(head, OF_KEYS, head->first_bucket + reach.first);
    zero_row(d.data, (size_t)reach.count * QUERY_BLOCK);
    scatter_by_bucket(head);
    multiply(&(Multiply){head->count, head->size, reach.count, transposed(d),
                         corner(head->position_keys, reach.first, 0), head->result, head->result});
    multiply(&(Multiply){reach.count, head->size, head->count, plain(d), head->q, sums, sums});
}

static void positions_head_backward(const Head *head) {
    Matrix sums = position_sums(head, OF_QUERIES, head->first_bucket);
    multiply(&(Multiply){head->keys, head->size, head->bucket_count, plain(head->d_by_key),
                         head->position_queries, head->dk, head->dk});
    multiply(&(Multiply){head->bucket_count, head->size, head->keys, transposed(head->d_by_key),
                         head->k, sums, sums});
}

static void finish_positions(Head *head) {
    const Attention *a = head->attention;
    const AttentionGradients *g = head->worker->gradients;
    void *gradients[] = {[OF_KEYS] = g->d_position_keys, [OF_QUERIES] = g->d_position_queries};
    for (int which = OF_KEYS; which <= OF_QUERIES; which++)
        for (head->index = 0; head->index < a->heads; head->index++)
            head_write(head_columns(head, gradients[which], a->relative.position_stride), 0,
                       a->relative.bucket_count, position_sums(head, which, 0), a->scale);
}

static const RelativeSteps BIAS_STEPS = {start_bias, add_bias, bias_block_backward,
                                         bias_head_backward, finish_bias};
static const RelativeSteps POSITION_STEPS = {start_positions, add_positions,
                                             positions_block_backward, positions_head_backward,
                                             finish_positions};

const RelativeSteps *relative_steps(const Attention *attention) {
    if (!attention->relative.buckets)
        return NULL;
    return attention->relative.bias ? &BIAS_STEPS : &POSITION_STEPS;
}
