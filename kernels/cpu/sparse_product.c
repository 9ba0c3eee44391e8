#include "kernels/cpu/sparse_product.h"

#include "kernels/cpu/blocks.h"
#include "kernels/cpu/rows.h"

enum {
    PANEL_VECTORS = 8,
    PANEL_COLUMNS = PANEL_VECTORS * LANES,
    LISTED_ROWS = 128,
    WANTED_COLUMNS = 128,
    MIN_TOKENS = 32, /* fewer don't repay the packing */
};

/* A matrix that may be stored as its transpose. */
typedef struct {
    Matrix stored;
    bool turned;
} Operand;

/* c[m, n] = scale * a[m, k] b[k, n], or that is added to c, where a is mostly zeros. */
typedef struct {
    int m, n, k;
    Operand a, b, c;
    float scale;
    bool accumulate;
} Sparse;

typedef struct {
    int32_t index;
    float value;
} Nonzero;

/* Each row's nonzeros, in order. */
typedef struct {
    Nonzero *starts[LISTED_ROWS], *ends[LISTED_ROWS];
} Lists;

static Operand part(Operand whole, int row, int column) {
    whole.stored =
        whole.turned ? corner(whole.stored, column, row) : corner(whole.stored, row, column);
    return whole;
}

/* In pieces whose lines stay in the cache until they are whole. */
static void turn(Matrix to, Matrix from, int rows, int columns, float scale) {
    enum { PIECE_ROWS = 64, PIECE_COLUMNS = 64 };
    for (int row = 0; row < rows; row += PIECE_ROWS)
        for (int column = 0; column < columns; column += PIECE_COLUMNS)
            transpose(corner(to, column, row), corner(from, row, column),
                      min_int(PIECE_ROWS, rows - row), min_int(PIECE_COLUMNS, columns - column),
                      scale);
}

static void load(Matrix to, Operand from, int rows, int columns, float scale) {
    if (from.turned)
        turn(to, from.stored, columns, rows, scale);
    else
        for (int row = 0; row < rows; row++)
            scale_row(row_of(to, row), row_of(from.stored, row), scale, 0, columns);
}

/* A bit for each of the first `count` values, up to 32, that is not zero. */
ALWAYS_INLINE uint32_t nonzero_bits(const float *values, int count) {
    uint32_t bits = 0;
#pragma omp simd reduction(| : bits)
    for (int i = 0; i < count; i++)
        bits |= (uint32_t)(values[i] != 0) << i;
    return bits;
}

/* Writes a row's nonzeros in order, and returns their end. */
static Nonzero *list_row(Nonzero *to, const float *row, int width) {
    for (int first = 0; first < width; first += 32) {
        uint32_t bits = width - first >= 32 ? nonzero_bits(row + first, 32)
                                            : nonzero_bits(row + first, width - first);
        for (; bits; bits &= bits - 1, to++)
            *to = (Nonzero){first + __builtin_ctz(bits), row[first + __builtin_ctz(bits)]};
    }
    return to;
}

static void deal_column(Lists *lists, int column, const float *values, int rows) {
    Nonzero found[LISTED_ROWS], *end = list_row(found, values, rows);
    for (const Nonzero *one = found; one < end; one++)
        *lists->ends[one->index]++ = (Nonzero){column, one->value};
}

static size_t list_floats(int columns) {
    return buffers_floats(1, 2 * columns + 1);
}

static void list_rows(Lists *lists, float *room, Operand a, int rows, int columns) {
    for (int row = 0; row < rows; row++) {
        Nonzero *start = lists->starts[row] = (Nonzero *)(room + row * list_floats(columns));
        lists->ends[row] = a.turned ? start : list_row(start, row_of(a.stored, row), columns);
    }
    for (int column = 0; a.turned && column < columns; column++)
        deal_column(lists, column, row_of(a.stored, column), rows);
}

static void add_listed(float *c, bool accumulate, const Nonzero *a, const Nonzero *end,
                       const float *panel) {
    Vector sums[PANEL_VECTORS];
    UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++)
        sums[v] = accumulate ? ((Vector *)c)[v] : (Vector){0};
    for (; a < end; a++) {
        const Vector *b = (const Vector *)(panel + (size_t)a->index * PANEL_COLUMNS);
        UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++)
            sums[v] += a->value * b[v];
    }
    UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++)
        ((Vector *)c)[v] = sums[v];
}

/* A worker's scratch holds b in panels of [k, PANEL_COLUMNS], a turned part of c, and the lists. */
static size_t scratch_floats(const Sparse *p) {
    return (size_t)p->k * p->n + LISTED_ROWS * (PANEL_COLUMNS + list_floats(p->k));
}

static void sparse_rows(const Sparse *p, float *scratch, Block block) {
    int rows = block.end_row - block.row;
    Matrix turned = {scratch + (size_t)p->k * p->n, PANEL_COLUMNS};
    Lists lists;
    list_rows(&lists, row_of(turned, LISTED_ROWS), part(p->a, block.row, 0), rows, p->k);
    for (int column = block.column; column < block.end_column; column += PANEL_COLUMNS) {
        Operand c = part(p->c, block.row, column);
        if (c.turned && p->accumulate)
            load(turned, c, rows, PANEL_COLUMNS, 1);
        for (int row = 0; row < rows; row++)
            add_listed(row_of(c.turned ? turned : c.stored, row), p->accumulate, lists.starts[row],
                       lists.ends[row], scratch + (size_t)(column - block.column) * p->k);
        if (c.turned)
            turn(c.stored, turned, rows, PANEL_COLUMNS, 1);
    }
}

/* Workers that split the columns each list all of a, so they don't where a is the larger factor. */
static void sparse_share(const Worker *worker) {
    const Sparse *p = worker->operation;
    int panels = p->n / PANEL_COLUMNS;
    Block share =
        worker_block(worker, p->m, p->n, PANEL_COLUMNS, p->m > 2 * p->n ? panels : panels / 2);
    for (int column = share.column; column < share.end_column; column += PANEL_COLUMNS)
        load((Matrix){worker->scratch + (size_t)(column - share.column) * p->k, PANEL_COLUMNS},
             part(p->b, 0, column), p->k, PANEL_COLUMNS, p->scale);
    for (int row = share.row; row < share.end_row; row += LISTED_ROWS)
        sparse_rows(p, worker->scratch,
                    (Block){row, min_int(row + LISTED_ROWS, share.end_row), share.column,
                            share.end_column});
}

/* Each wanted element is one dot product, with a column of b that was turned into a row. */
static void wanted_columns(const Product *p, Matrix turned, int first, int width) {
    turn(turned, corner(matrix_of(p->b, p->b_stride), 0, first), p->k, width, p->scale);
    for (int row = 0; row < p->m; row++) {
        const float *a = row_of(matrix_of(p->a, p->a_stride), row);
        const float *wanted = row_of(matrix_of(p->wanted, p->n), row) + first;
        float *c = zero_row(row_of(matrix_of(p->c, p->c_stride), row) + first, width);
        Nonzero found[WANTED_COLUMNS], *end = list_row(found, wanted, width);
        for (const Nonzero *one = found; one < end; one++)
            c[one->index] = dot_rows(a, row_of(turned, one->index), p->k);
    }
}

static void wanted_share(const Worker *worker) {
    const Product *p = worker->operation;
    Matrix turned = {worker->scratch, (ptrdiff_t)buffers_floats(1, p->k + 1)};
    int end = (int)share_end(worker, p->n);
    for (int first = (int)share_start(worker, p->n); first < end; first += WANTED_COLUMNS)
        wanted_columns(p, turned, first, min_int(WANTED_COLUMNS, end - first));
}

/* With a sparse b, it is c' = b' a'. */
static Sparse sparse_of(const Product *p) {
    bool swap = p->sparse == SPARSE_B;
    Operand a = {matrix_of(p->a, p->a_stride), p->transpose_a != swap},
            b = {matrix_of(p->b, p->b_stride), p->transpose_b != swap},
            c = {matrix_of(p->c, p->c_stride), swap};
    return swap ? (Sparse){p->n, p->m, p->k, b, a, c, p->scale, p->accumulate}
                : (Sparse){p->m, p->n, p->k, a, b, c, p->scale, p->accumulate};
}

/* Judged by a few rows. With a quarter of the values left, skipping the rest gains nothing. */
static bool is_mostly_zeros(Matrix matrix, int rows, int columns) {
    enum { SAMPLED_ROWS = 8 };
    int nonzeros = 0;
    for (int i = 0; i < SAMPLED_ROWS; i++)
        for (int column = 0; column < columns; column++)
            nonzeros += row_of(matrix, (2L * i + 1) * rows / (2L * SAMPLED_ROWS))[column] != 0;
    return nonzeros < SAMPLED_ROWS * columns / 4;
}

static bool skips_factor(const Sparse *p) {
    return p->n % PANEL_COLUMNS == 0 &&
           is_mostly_zeros(p->a.stored, p->a.turned ? p->k : p->m, p->a.turned ? p->m : p->k);
}

bool sparse_product(Kernels *kernels, const Product *p) {
    Sparse sparse = sparse_of(p);
    size_t elements = (size_t)p->n * p->k;
    if (min_int(p->m, p->k) < MIN_TOKENS)
        return false;
    if (p->wanted && is_mostly_zeros(matrix_of(p->wanted, p->n), p->m, p->n))
        cpu_run(kernels,
                &(Job){wanted_share, p, NULL, elements, buffers_floats(WANTED_COLUMNS, p->k + 1)});
    else if (p->sparse && skips_factor(&sparse))
        cpu_run(kernels, &(Job){sparse_share, &sparse, NULL, elements, scratch_floats(&sparse)});
    else
        return false;
    return true;
}
