#include "tests/kernels/attention_reference.h"

enum {
    DROPOUT = 1 << 0,
    CAUSAL = 1 << 1,
    BIAS = 1 << 2,
    POSITIONS = 1 << 3,
    STRIDED = 1 << 4,
    INFERENCE = 1 << 5,
    CACHE = 1 << 6 | INFERENCE,
    FROZEN_BIAS = 1 << 7,
    SHARP = 1 << 8, /* scores large enough to overflow a careless softmax */
    MAX_SEQUENCES = 6,
};

typedef struct {
    Case about;
    int heads, head_size, parts;
    int keys[MAX_SEQUENCES];
    int queries[MAX_SEQUENCES]; /* as many as the keys, unless given */
    int reach;
} AttentionCase;

static const AttentionCase CASES[] = {
    {{"one token", TINY}, 1, 1, 0, {1}},
    {{"uneven texts", TINY}, 2, 8, STRIDED, {5, 1, 18}},
    {{"odd head size", TINY}, 3, 13, DROPOUT | STRIDED, {9, 4}},
    {{"past a block", TINY}, 1, 32, DROPOUT, {67, 3}},
    {{"widest head", TINY}, 1, ATTENTION_MAX_HEAD_SIZE, 0, {6}},
    {{"sharp scores", TINY}, 1, 16, SHARP | INFERENCE, {20}},
    {{"first tokens only", TINY}, 2, 32, DROPOUT | STRIDED, {7, 35, 2}, {1, 1, 1}},
    {{"cross attention", TINY}, 2, 64, DROPOUT, {11, 2}, {3, 17}},
    {{"causal", TINY}, 2, 8, CAUSAL | DROPOUT, {19, 1, 4}},
    {{"causal after a prefix", TINY}, 1, 16, CAUSAL | BIAS, {12, 5}, {3, 5}, 6},
    {{"T5's encoder", TINY}, 2, 16, BIAS | DROPOUT | STRIDED, {21, 3}, .reach = 9},
    {{"T5's decoder past a block", TINY}, 1, 8, BIAS | CAUSAL | DROPOUT, {70}, .reach = 40},
    {{"frozen bias", TINY}, 2, 4, BIAS | FROZEN_BIAS, {6}, .reach = 20},
    {{"cached keys", TINY}, 2, 64, BIAS | CAUSAL | CACHE | STRIDED, {9, 9, 34}, {1, 1, 1}, 12},
    {{"beams over one text", TINY}, 3, 10, INFERENCE, {13, 6}, {4, 4}},
    {{"DeBERTa", TINY}, 2, 16, POSITIONS | DROPOUT | STRIDED, {14, 1, 6}, .reach = 30},
    {{"DeBERTa past a block", TINY}, 1, 6, POSITIONS, {69}, .reach = 50},
    {{"DeBERTa's first tokens", TINY}, 2, 8, POSITIONS, {10, 3}, {1, 1}, 9},
    {{"a batch", MEDIUM}, 4, 32, DROPOUT | STRIDED, {33, 16, 8, 49, 25, 2}},
    {{"a batch of T5", MEDIUM}, 2, 24, BIAS | CAUSAL | DROPOUT, {131, 30}, .reach = 64},
    {{"a batch of DeBERTa", MEDIUM}, 2, 20, POSITIONS | DROPOUT, {100, 37, 5}, .reach = 99},
    {{"deep heads", MEDIUM}, 1, 80, DROPOUT, {70, 17}, {35, 66}},
    {{"a generation step", MEDIUM}, 8, 64, BIAS | CAUSAL | CACHE, {17, 17, 17}, {1, 1, 1}, 8},
    {{"MiniLM", LARGE}, 12, 32, DROPOUT | STRIDED, {128, 41, 64, 17, 200, 9}},
    {{"512 tokens", LARGE}, 3, 64, DROPOUT, {512, 301}},
    {{"512 tokens of T5", LARGE}, 2, 64, BIAS | CAUSAL | DROPOUT, {512, 77}, .reach = 128},
    {{"512 tokens of DeBERTa", LARGE}, 2, 64, POSITIONS | DROPOUT, {512, 130}, .reach = 511},
};

/* Sets the total and the longest. */
static Tensor *offsets(Rig *rig, const int *lengths, int sequences, int *total, int *longest) {
    int32_t starts[MAX_SEQUENCES + 1] = {0};
    for (int s = 0; s < sequences; s++) {
        *total = starts[s + 1] = starts[s] + lengths[s];
        *longest = MAX(*longest, lengths[s]);
    }
    return integers(rig, "offsets", starts, sequences + 1);
}

/* Near distances get a bucket each, and far ones share. T5's buckets are in no order. */
static void make_buckets(Rig *rig, const AttentionCase *one, AttentionModel *m) {
    int count = 2 * one->reach + 1, bucket = 0;
    m->buckets = tensor(rig, "buckets", INTEGERS, 1, count);
    for (int i = count - 1; i >= 0; i--) {
        m->buckets->values[i] = one->parts & BIAS ? bucket * 5 % 11 : bucket;
        bucket += abs(i - one->reach) <= one->reach / 2 || i % 3 == 0;
    }
    upload(rig, m->buckets);
    m->a.relative = (Relative){m->buckets->device, one->reach, one->parts & BIAS ? 11 : bucket + 1};
}

static Tensor *head_rows(Rig *rig, const AttentionModel *m, const char *name, int rows,
                         int stride) {
    return strided_tensor(rig, name, ACTIVATIONS, rows, m->a.heads * m->a.head_size, stride);
}

static void make_relative(Rig *rig, const AttentionCase *one, AttentionModel *m) {
    make_buckets(rig, one, m);
    Relative *r = &m->a.relative;
    if (one->parts & BIAS) {
        m->bias = rescale(rig, tensor(rig, "bias", FLOATS, r->bucket_count, one->heads), 2, 0);
        r->bias = m->bias->device;
        return;
    }
    r->position_stride = 2 * m->a.kv_stride;
    m->position_keys = head_rows(rig, m, "position_keys", r->bucket_count, r->position_stride);
    m->position_queries =
        head_rows(rig, m, "position_queries", r->bucket_count, r->position_stride);
    r->position_keys = m->position_keys->device, r->position_queries = m->position_queries->device;
}

static void make_cache(Rig *rig, AttentionModel *m) {
    m->key_rows = tensor(rig, "key_rows", INTEGERS, 1, m->a.key_count);
    for (int i = 0; i < m->a.key_count; i++)
        m->key_rows->values[i] = g_rand_int_range(rig->random, 0, m->a.key_count);
    upload(rig, m->key_rows);
    m->a.key_rows = m->key_rows->device;
}

static void make_shape(Rig *rig, const AttentionCase *one, AttentionModel *m) {
    Attention *a = &m->a;
    *a = (Attention){0, one->heads, one->head_size, .causal = one->parts & CAUSAL};
    while (a->sequences < MAX_SEQUENCES && one->keys[a->sequences])
        a->sequences++;
    m->key_offsets = offsets(rig, one->keys, a->sequences, &a->key_count, &a->max_keys);
    m->query_offsets = offsets(rig, one->queries[0] ? one->queries : one->keys, a->sequences,
                               &a->query_count, &a->max_queries);
    a->query_offsets = m->query_offsets->device, a->key_offsets = m->key_offsets->device;
    a->q_stride = one->parts & STRIDED ? 3 * one->heads * one->head_size : 0;
    a->kv_stride = a->q_stride / 3 * 2;
    a->scale = one->parts & SHARP ? 64 : 3 / sqrtf((float)one->head_size);
    a->dropout = case_dropout(one->parts & DROPOUT ? 0.25f : 0, 0);
}

static void make_inputs(Rig *rig, const AttentionCase *one, AttentionModel *m) {
    Attention *a = &m->a;
    a->q = device(m->q = head_rows(rig, m, "q", a->query_count, a->q_stride));
    a->k = device(m->k = head_rows(rig, m, "k", a->key_count, a->kv_stride));
    a->v = device(m->v = head_rows(rig, m, "v", a->key_count, a->kv_stride));
    a->y = device(m->y = head_rows(rig, m, "y", a->query_count, 0));
    m->log_sums = tensor(rig, "log_sums", FLOATS, a->query_count, a->heads);
    m->log_sums->overwritten = one->parts & INFERENCE;
    a->log_sums = one->parts & INFERENCE ? NULL : m->log_sums->device;
    if (one->parts & (BIAS | POSITIONS))
        make_relative(rig, one, m);
    if ((one->parts & CACHE) == CACHE)
        make_cache(rig, m);
}

/* A back end may round probabilities and their gradients to bf16 before it multiplies by them. The
 * floor is for results that cancel to nothing, like the gradient of a lone key. */
static void allow_attention_error(Rig *rig, Tensor *t) {
    allow(t, rig->bf16 ? 2.5e-2 : FLOAT_TOLERANCE);
    if (t)
        t->floor = 0.3;
}

static Tensor *gradient_of(Rig *rig, const char *name, const Tensor *x) {
    Tensor *gradient = x ? strided_tensor(rig, name, x->type, x->rows, x->width, x->stride) : NULL;
    allow_attention_error(rig, gradient);
    /* A query with few keys takes the rounding of y into its gradient almost undiluted. */
    if (gradient && rig->bf16)
        gradient->floor = 0.4;
    return gradient;
}

static void check_backward(Rig *rig, const AttentionCase *one, AttentionModel *m) {
    AttentionGradients g = {
        device(m->dy = head_rows(rig, m, "dy", m->a.query_count, 0)),
        device(m->dq = gradient_of(rig, "dq", m->q)),
        device(m->dk = gradient_of(rig, "dk", m->k)),
        device(m->dv = gradient_of(rig, "dv", m->v)),
        device(m->d_bias = gradient_of(rig, "d_bias", one->parts & FROZEN_BIAS ? NULL : m->bias)),
        device(m->d_position_keys = gradient_of(rig, "d_position_keys", m->position_keys)),
        device(m->d_position_queries = gradient_of(rig, "d_position_queries", m->position_queries)),
    };
    rig->kernels->attention_backward(rig->kernels, &m->a, &g);
    attention_reference_backward(m);
    verify(rig);
    Tensor *pairs[][2] = {{m->q, m->dq},
                          {m->k, m->dk},
                          {m->v, m->dv},
                          {m->bias, m->d_bias},
                          {m->position_keys, m->d_position_keys},
                          {m->position_queries, m->d_position_queries}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        verify_slope(rig, (Function){attention_reference, m, m->y, m->dy}, pairs[i][0],
                     pairs[i][1]);
}

static void check(Rig *rig, const void *description) {
    const AttentionCase *one = description;
    AttentionModel m = {0};
    make_shape(rig, one, &m);
    make_inputs(rig, one, &m);
    rig->kernels->attention(rig->kernels, &m.a);
    attention_reference(&m);
    allow_attention_error(rig, m.y);
    allow_rounding(rig, m.log_sums);
    verify(rig);
    if (!(one->parts & INFERENCE))
        check_backward(rig, one, &m);
}

const CaseList ATTENTION_CASES = CASE_LIST(check, CASES);
