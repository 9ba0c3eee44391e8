/* The operations that only move or add rows. */
#include "kernels/cpu/install.h"
#include "kernels/cpu/rows.h"

typedef struct {
    void *to;
    const float *from;
    size_t count;
} Conversion;

static void convert_share(const Worker *worker) {
    enum { CHUNK = 1 << 20 };
    const Conversion *c = worker->operation;
    size_t end = share_end(worker, c->count);
    for (size_t i = share_start(worker, c->count); i < end; i += CHUNK)
        write_row(rows_at(worker, c->to, end - i < CHUNK ? (int)(end - i) : CHUNK, 1), i,
                  c->from + i);
}

static void convert(Kernels *kernels, void *to, const float *from, size_t count) {
    cpu_run(kernels, &(Job){convert_share, &(Conversion){to, from, count}, .elements = count});
}

static void sum_share(const Worker *worker) {
    const ColumnSums *c = worker->operation;
    Rows x = rows_at(worker, c->x, c->width, c->stride);
    float *sums = zero_row(worker->scratch, c->width), *buffer = worker_buffer(worker, 1, c->width);
    WORKER_EACH (row, worker, c->rows)
        add_rows(sums, sums, read_row(x, row, buffer), c->width);
}

static void column_sums(Kernels *kernels, const ColumnSums *c) {
    Job job = {sum_share, c, NULL, (size_t)c->rows * c->width, buffers_floats(2, c->width)};
    cpu_add_partial_sums(kernels, cpu_run(kernels, &job), 0, c->sums, c->width);
}

static void move_share(const Worker *worker) {
    const MoveRows *m = worker->operation;
    Rows from = rows_at(worker, m->from, m->width, m->from_stride);
    Rows to = rows_at(worker, m->to, m->width, m->to_stride);
    float *buffer = worker_buffer(worker, 1, m->width);
    WORKER_EACH (i, worker, m->rows) {
        int row = m->to_rows ? m->to_rows[i] : i;
        const float *values = read_row(from, m->from_rows ? m->from_rows[i] : i, worker->scratch);
        if (m->accumulate)
            values =
                add_rows(row_target(to, row, buffer), values, read_row(to, row, buffer), m->width);
        write_row(to, row, values);
    }
}

static void move_rows(Kernels *kernels, const MoveRows *m) {
    cpu_run(kernels,
            &(Job){move_share, m, NULL, (size_t)m->rows * m->width, buffers_floats(2, m->width)});
}

static void embed_share(const Worker *worker) {
    const Embed *e = worker->operation;
    Rows y = rows_at(worker, e->y, e->width, 0);
    WORKER_EACH (row, worker, e->rows) {
        const float *sum = e->tables[0] + (size_t)e->ids[0][row] * e->width;
        for (int t = 1; t < e->table_count; t++)
            sum = add_rows(row_target(y, row, worker->scratch), sum,
                           e->tables[t] + (size_t)e->ids[t][row] * e->width, e->width);
        write_row(y, row, sum);
    }
}

static void embed(Kernels *kernels, const Embed *e) {
    cpu_run(kernels, &(Job){embed_share, e, NULL, (size_t)e->rows * e->width, e->width});
}

/* Each id belongs to one worker, which adds its rows in order. */
static void embed_backward_share(const Worker *worker) {
    const EmbedGradients *e = worker->operation;
    Rows dy = rows_at(worker, e->dy, e->width, 0);
    for (int row = 0; row < e->rows; row++) {
        int id = e->ids[row];
        if (id < 0 || id % worker->count != worker->index)
            continue;
        float *sums = e->d_table + (size_t)id * e->width;
        add_rows(sums, sums, read_row(dy, row, worker->scratch), e->width);
        if (e->row_states)
            e->row_states[id] = ROW_HAS_GRADIENT;
    }
}

static void embed_backward(Kernels *kernels, const EmbedGradients *e) {
    cpu_run(kernels, &(Job){embed_backward_share, e, NULL, (size_t)e->rows * e->width, e->width});
}

void ISA_NAME(install_moves)(Kernels *kernels) {
    kernels->convert = convert;
    kernels->column_sums = column_sums;
    kernels->move_rows = move_rows;
    kernels->embed = embed;
    kernels->embed_backward = embed_backward;
}
