#include "kernels/cpu/thin_product.h"

#include "kernels/cpu/blocks.h"
#include "kernels/cpu/rows.h"

enum {
    MAX_TURNED_TOKENS = 112,
    MAX_PACKED_TOKENS = LANES == 8 ? 640 : 0, /* measured only with AVX2 */
    DEPTH = 384,                              /* a panel this deep stays in the first-level cache */
    TURNED_OUTPUTS = 48,
    PACKED_ROWS = 96,
    PACKED_COLUMNS = 768,
    MIN_SHARE_PANELS = 6,
};

/* A right factor is packed as panels of [depth, TILE_COLUMNS], one after another. */
static Matrix panel(float *panels, int depth, int column) {
    return (Matrix){panels + (size_t)column * depth, TILE_COLUMNS};
}

static void pack_transposed(float *panels, Matrix from, int depth, int columns, float scale) {
    for (int column = 0; column < columns; column += TILE_COLUMNS)
        transpose(panel(panels, depth, column), corner(from, column, 0),
                  min_int(TILE_COLUMNS, columns - column), depth, scale);
}

static void pack(float *panels, Matrix from, int depth, int columns, float scale) {
    for (int row = 0; row < depth; row++)
        for (int column = 0; column < columns; column += TILE_COLUMNS)
            scale_row(row_of(panel(panels, depth, column), row), row_of(from, row) + column, scale,
                      0, TILE_COLUMNS);
}

static Matrix corner_if_any(Matrix matrix, int row, int column) {
    return matrix.data ? corner(matrix, row, column) : matrix;
}

/* p.b is the first panel, and each further one starts `depth` rows later. */
static void multiply_panels(Multiply p, int depth) {
    for (int column = 0; column < p.n; column += TILE_COLUMNS)
        multiply(&(Multiply){p.m, min_int(TILE_COLUMNS, p.n - column), p.k, p.a,
                             panel(p.b.data, depth, column), corner(p.c, 0, column),
                             corner_if_any(p.start, 0, column)});
}

/* The size of the fewest equal steps of at most `limit`. */
static int even_step(int total, int limit, int multiple) {
    int steps = (total + limit - 1) / limit;
    return round_up((total + steps - 1) / steps, multiple);
}

static Matrix start_of(const Product *p) {
    return p->accumulate ? matrix_of(p->c, p->c_stride) : matrix_of(p->bias, 0);
}

/* With very few tokens, c' = b' a' reads each weight once, where it lies. */
static void turned_outputs(const Product *p, float *scratch, int first, int count) {
    int tokens = round_up(p->m, TILE_COLUMNS), step = even_step(p->k, DEPTH, 1);
    Matrix sums = {scratch + (size_t)tokens * p->k, tokens},
           c = corner(matrix_of(p->c, p->c_stride), 0, first);
    for (int from = 0; from < p->k; from += step)
        multiply_panels((Multiply){count, p->m, min_int(step, p->k - from),
                                   plain(corner(matrix_of(p->b, p->b_stride), first, from)),
                                   corner(panel(scratch, 0, 0), from, 0), sums,
                                   from ? sums : (Matrix){0}},
                        p->k);
    Matrix start = start_of(p),
           result = start.data ? (Matrix){row_of(sums, TURNED_OUTPUTS), TURNED_OUTPUTS} : c;
    transpose(result, sums, count, p->m, 1);
    for (int row = 0; start.data && row < p->m; row++)
        add_rows(row_of(c, row), row_of(result, row), row_of(start, row) + first, count);
}

static void turned_share(const Worker *worker) {
    const Product *p = worker->operation;
    int groups = (p->n + 15) / 16, end = min_int(16 * (int)share_end(worker, groups), p->n);
    pack_transposed(worker->scratch, matrix_of(p->a, p->a_stride), p->k, p->m, p->scale);
    for (int first = 16 * (int)share_start(worker, groups); first < end; first += TURNED_OUTPUTS)
        turned_outputs(p, worker->scratch, first, min_int(TURNED_OUTPUTS, end - first));
}

static void packed_block(const Product *p, float *panels, Block block) {
    Matrix a = matrix_of(p->a, p->a_stride), b = matrix_of(p->b, p->b_stride),
           c = matrix_of(p->c, p->c_stride);
    int columns = block.end_column - block.column;
    for (int from = 0, step = even_step(p->k, DEPTH, 4); from < p->k; from += step) {
        int depth = min_int(step, p->k - from);
        if (p->transpose_b)
            pack_transposed(panels, corner(b, block.column, from), depth, columns, p->scale);
        else
            pack(panels, corner(b, from, block.column), depth, columns, p->scale);
        for (int row = block.row; row < block.end_row; row += PACKED_ROWS)
            multiply_panels((Multiply){min_int(PACKED_ROWS, block.end_row - row), columns, depth,
                                       plain(corner(a, row, from)), panel(panels, 0, 0),
                                       corner(c, row, block.column),
                                       corner_if_any(from ? c : start_of(p), row, block.column)},
                            depth);
    }
}

static void packed_share(const Worker *worker) {
    const Product *p = worker->operation;
    Block share = worker_block(worker, p->m, p->n, TILE_COLUMNS, MIN_SHARE_PANELS);
    for (int column = share.column; column < share.end_column; column += PACKED_COLUMNS)
        packed_block(p, worker->scratch,
                     (Block){share.row, share.end_row, column,
                             min_int(column + PACKED_COLUMNS, share.end_column)});
}

bool thin_product(Kernels *kernels, const Product *p) {
    Job job = {.operation = p, .elements = (size_t)p->n * p->k};
    if (p->transpose_b && p->m <= MAX_TURNED_TOKENS) {
        job.run = turned_share;
        job.scratch_floats = (size_t)round_up(p->m, TILE_COLUMNS) * (p->k + 2 * TURNED_OUTPUTS);
    } else if (!p->transpose_a && p->m <= MAX_PACKED_TOKENS && p->n % TILE_COLUMNS == 0) {
        job.run = packed_share;
        job.scratch_floats = (size_t)DEPTH * PACKED_COLUMNS;
    } else
        return false;
    cpu_run(kernels, &job);
    return true;
}
