/* No scores are kept for the backward pass, which works them out again from log_sums. */
#include "kernels/cpu/exponential.h"
#include "kernels/cpu/install.h"
#include "kernels/cpu/relative.h"

/* The dropout bits of a block's queries, for one key after another. */
typedef struct {
    uint32_t row_keys[QUERY_BLOCK], bits[QUERY_BLOCK];
} Mask;

ALWAYS_INLINE int padded_count(const Head *head) {
    return (head->count + LANES - 1) & -LANES;
}

ALWAYS_INLINE void start_mask(const Head *head, Mask *mask) {
    Dropout dropout = head->attention->dropout;
    int row = head->row, index = head->index, columns = padded_count(head);
    SIMD_FOR (int i = 0; i < columns; i++) {
        mask->row_keys[i] = dropout_row_key(dropout, row + i, index);
        mask->bits[i] = 0;
    }
}

/* Afterwards the low half of `bits` is this key's. */
ALWAYS_INLINE void advance_mask(Mask *mask, int key, int columns) {
    if (key % 2 == 0)
        SIMD_FOR (int i = 0; i < columns; i++)
            mask->bits[i] = dropout_pair_bits(mask->row_keys[i], key / 2);
    else
        SIMD_FOR (int i = 0; i < columns; i++)
            mask->bits[i] >>= 16;
}

ALWAYS_INLINE bool keeps(const Mask *mask, int query, int threshold) {
    return (int)(mask->bits[query] & 0xffff) >= threshold;
}

static void score_block(const Head *head) {
    const Attention *a = head->attention;
    head_read(head->q, head_columns(head, a->q, a->q_stride), NULL, head->row, head->count);
    transpose(head->turned, head->q, round_up(head->count, 4), head->size, a->scale);
    multiply(&(Multiply){head->visible, head->count, head->size, plain(head->k), head->turned,
                         head->scores});
    if (a->relative.buckets)
        relative_steps(a)->add(head);
    for (int key = head->position + 1; a->causal && key < head->visible; key++)
        for (int i = 0; i < key - head->position; i++)
            row_of(head->scores, key)[i] = -INFINITY;
}

static void find_largest(const Head *head, float *largest) {
    int columns = padded_count(head);
    copy_row(largest, head->scores.data, columns);
    for (int key = 1; key < head->visible; key++) {
        const float *scores = row_of(head->scores, key);
        SIMD_FOR (int i = 0; i < columns; i++)
            largest[i] = scores[i] > largest[i] ? scores[i] : largest[i];
    }
}

/* Turns scores into weights that are dropped out, but not yet scaled or divided by `sums`. */
static void weigh(const Head *head, const float *largest, float *sums) {
    int columns = padded_count(head), threshold = (int)head->attention->dropout.threshold;
    Mask mask;
    start_mask(head, &mask);
    for (int key = 0; key < head->visible; key++) {
        float *scores = row_of(head->scores, key);
        if (threshold)
            advance_mask(&mask, key, columns);
        SIMD_FOR (int i = 0; i < columns; i++) {
            float weight = exponential(scores[i] - largest[i]);
            sums[i] += weight;
            scores[i] = keeps(&mask, i, threshold) ? weight : 0;
        }
    }
}

static float *log_sum_of(const Head *head, int query) {
    return head->attention->log_sums + (size_t)(head->row + query) * head->attention->heads +
           head->index;
}

static void forward_block(const Head *head) {
    const Attention *a = head->attention;
    float largest[QUERY_BLOCK], sums[QUERY_BLOCK] = {0}, scale = dropout_scale(a->dropout);
    score_block(head);
    find_largest(head, largest);
    weigh(head, largest, sums);
    multiply(&(Multiply){head->count, head->size, head->visible, transposed(head->scores), head->v,
                         head->result});
    Rows y = head_columns(head, a->y, 0);
    for (int i = 0; i < head->count; i++) {
        head_write(y, head->row + i, 1, corner(head->result, i, 0), scale / sums[i]);
        if (a->log_sums)
            *log_sum_of(head, i) = largest[i] + logf(sums[i]);
    }
}

/* Takes `d_scores` from the weights' gradient to the scores', and `scores` to the weights. */
static void through_softmax(const Head *head, const float *log_sums, const float *expected) {
    int columns = padded_count(head), threshold = (int)head->attention->dropout.threshold;
    float scale = dropout_scale(head->attention->dropout);
    Mask mask;
    start_mask(head, &mask);
    for (int key = 0; key < head->visible; key++) {
        float *scores = row_of(head->scores, key), *d = row_of(head->d_scores, key);
        if (threshold)
            advance_mask(&mask, key, columns);
        SIMD_FOR (int i = 0; i < columns; i++) {
            float probability = exponential(scores[i] - log_sums[i]);
            float weight = probability * (keeps(&mask, i, threshold) ? scale : 0);
            d[i] = weight * d[i] - probability * expected[i];
            scores[i] = weight;
        }
    }
}

static void differentiate_scores(const Head *head, const AttentionGradients *g) {
    float log_sums[QUERY_BLOCK] = {0}, expected[QUERY_BLOCK] = {0};
    Rows y = head_columns(head, head->attention->y, 0);
    head_read(head->dy, head_columns(head, g->dy, 0), NULL, head->row, head->count);
    for (int i = 0; i < head->count; i++) {
        log_sums[i] = *log_sum_of(head, i);
        expected[i] = dot_rows(row_of(head->dy, i), read_row(y, head->row + i, head->result.data),
                               head->size);
    }
    transpose(head->turned, head->dy, round_up(head->count, 4), head->size, 1);
    multiply(&(Multiply){head->visible, head->count, head->size, plain(head->v), head->turned,
                         head->d_scores});
    through_softmax(head, log_sums, expected);
}

static void backward_block(const Head *head) {
    const Attention *a = head->attention;
    const AttentionGradients *g = head->worker->gradients;
    int keys = head->visible, size = head->size, count = head->count;
    score_block(head);
    differentiate_scores(head, g);
    multiply(&(Multiply){keys, size, count, plain(head->scores), head->dy, head->dv, head->dv});
    multiply(&(Multiply){keys, size, count, plain(head->d_scores), head->q, head->dk, head->dk});
    multiply(&(Multiply){count, size, keys, transposed(head->d_scores), head->k, head->result});
    if (a->relative.buckets)
        relative_steps(a)->block_backward(head);
    head_write(head_columns(head, g->dq, a->q_stride), head->row, count, head->result, a->scale);
}

static void each_block(Head *head, void (*run)(const Head *)) {
    bool causal = head->attention->causal;
    for (int start = 0; start < head->queries; start += QUERY_BLOCK) {
        head->row = head->first_query + start;
        head->count = min_int(QUERY_BLOCK, head->queries - start);
        head->position = causal ? start + head->keys - head->queries : start;
        head->visible = causal ? head->position + head->count : head->keys;
        run(head);
    }
}

static void backward_head(Head *head) {
    const Attention *a = head->attention;
    const AttentionGradients *g = head->worker->gradients;
    zero_row(head->dk.data, head->keys * head->dk.stride);
    zero_row(head->dv.data, head->keys * head->dv.stride);
    each_block(head, backward_block);
    if (a->relative.buckets)
        relative_steps(a)->head_backward(head);
    head_write(head_columns(head, g->dk, a->kv_stride), head->first_key, head->keys, head->dk,
               a->scale);
    head_write(head_columns(head, g->dv, a->kv_stride), head->first_key, head->keys, head->dv, 1);
}

static void start_head(Head *head, int sequence, int index) {
    const Attention *a = head->attention;
    head->index = index;
    head->first_query = a->query_offsets[sequence];
    head->queries = a->query_offsets[sequence + 1] - head->first_query;
    head->first_key = a->key_offsets[sequence];
    head->keys = a->key_offsets[sequence + 1] - head->first_key;
    head_read(head->k, head_columns(head, a->k, a->kv_stride), a->key_rows, head->first_key,
              head->keys);
    head_read(head->v, head_columns(head, a->v, a->kv_stride), a->key_rows, head->first_key,
              head->keys);
    if (a->relative.buckets)
        relative_steps(a)->start_head(head);
}

/* Every sequence's heads are shared out, so uneven lengths leave no worker idle. */
static void attention_share(const Worker *worker) {
    const Attention *a = worker->operation;
    Head head;
    head_lay_out(&head, worker);
    if (a->relative.buckets)
        relative_start(&head);
    for (int sequence = 0; sequence < a->sequences; sequence++) {
        Worker turn = {.index = (worker->index + sequence) % worker->count, .count = worker->count};
        WORKER_EACH (index, &turn, a->heads) {
            start_head(&head, sequence, index);
            if (worker->gradients)
                backward_head(&head);
            else
                each_block(&head, forward_block);
        }
    }
}

static int run_attention(Kernels *kernels, const Attention *a, const AttentionGradients *g) {
    Head measured;
    size_t elements = (size_t)(a->query_count + a->key_count) * a->heads * a->head_size;
    return cpu_run(
        kernels, &(Job){attention_share, a, g, elements, head_lay_out(&measured, &(Worker){a, g})});
}

static void attention(Kernels *kernels, const Attention *a) {
    run_attention(kernels, a, NULL);
}

static void attention_backward(Kernels *kernels, const Attention *a, const AttentionGradients *g) {
    int workers = run_attention(kernels, a, g);
    if (!workers || !a->relative.buckets)
        return;
    Worker last = {a, g, kernels->precision == PRECISION_BF16,
                   .scratch = cpu_scratch_of(kernels, workers - 1)};
    Head head;
    head_lay_out(&head, &last);
    cpu_add_partial_sums(kernels, workers - 1, 0, head.sums.data, head.sums_floats);
    relative_steps(a)->finish(&head);
}

void ISA_NAME(install_attention)(Kernels *kernels) {
    kernels->attention = attention;
    kernels->attention_backward = attention_backward;
}
