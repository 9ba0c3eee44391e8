#include "kernels/cpu/head.h"

typedef struct {
    float *base;
    size_t used;
} Layout;

static Matrix take(Layout *layout, size_t rows, int columns) {
    Matrix matrix = {layout->base ? layout->base + layout->used : NULL, round_up(columns, LANES)};
    layout->used += (rows + 3) / 4 * 4 * matrix.stride;
    return matrix;
}

/* Room for indexes from -span to span. */
static void *take_centred(Layout *layout, int span) {
    float *line = take(layout, 1, 2 * span + 1).data;
    return line ? line + span : NULL;
}

static void lay_out_positions(Head *head, Layout *layout, int buckets) {
    int keys = head->attention->max_keys;
    head->position_keys = take(layout, buckets, head->size);
    head->position_queries = take(layout, buckets, head->size);
    head->turned_positions = take(layout, head->size, buckets);
    head->by_query = take(layout, buckets, QUERY_BLOCK);
    head->by_key = take(layout, keys, buckets);
    head->d_by_key = take(layout, head->worker->gradients ? keys : 0, buckets);
}

static void lay_out_relative(Head *head, Layout *layout) {
    const Attention *a = head->attention;
    const Relative *r = &a->relative;
    size_t buckets = head->worker->gradients ? r->bucket_count : 0;
    head->sums = r->bias ? take(layout, buckets, a->heads)
                         : take(layout, 2 * buckets * a->heads, head->size);
    head->sums_floats = layout->used;
    int span = max_int(a->max_queries, a->max_keys);
    head->buckets = take_centred(layout, span);
    head->bias = take_centred(layout, span);
    head->d_bias = take_centred(layout, span);
    if (r->position_keys)
        lay_out_positions(head, layout, min_int(r->bucket_count, 2 * span));
}

size_t head_lay_out(Head *head, const Worker *worker) {
    const Attention *a = worker->operation;
    Layout layout = {worker->scratch, 0};
    *head = (Head){worker, a, a->head_size};
    if (a->relative.buckets)
        lay_out_relative(head, &layout);
    Matrix *by_key[] = {&head->k, &head->v, &head->dk, &head->dv};
    for (int i = 0; i < 4; i++)
        *by_key[i] = take(&layout, a->max_keys, head->size);
    Matrix *by_query[] = {&head->q, &head->dy, &head->result};
    for (int i = 0; i < 3; i++)
        *by_query[i] = take(&layout, QUERY_BLOCK, head->size);
    head->turned = take(&layout, head->size, QUERY_BLOCK);
    head->scores = take(&layout, a->max_keys, QUERY_BLOCK);
    head->d_scores = take(&layout, a->max_keys, QUERY_BLOCK);
    return layout.used;
}

void head_read(Matrix to, Rows from, const int32_t *table, int first, int count) {
    for (int i = 0; i < count; i++) {
        float *row = row_of(to, i);
        copy_row(row, read_row(from, table ? table[first + i] : first + i, row), from.width);
    }
}

void head_write(Rows to, int first, int count, Matrix from, float scale) {
    for (int i = 0; i < count; i++) {
        float *row = row_of(from, i);
        write_row(to, first + i,
                  scale_row(row_target(to, first + i, row), row, scale, 0, to.width));
    }
}
