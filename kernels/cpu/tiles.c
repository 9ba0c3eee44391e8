#include "kernels/cpu/tiles.h"

/* `rows` and `vectors` are constants wherever this is inlined, so the sums stay in registers. */
ALWAYS_INLINE void tile(const Multiply *p, int row, int column, int rows, int vectors) {
    Vector sums[TILE_ROWS][TILE_VECTORS];
    UNROLLED_FOR (int r = 0; r < rows; r++)
        UNROLLED_FOR (int v = 0; v < vectors; v++)
            sums[r][v] =
                p->start.data ? ((Vector *)(row_of(p->start, row + r) + column))[v] : (Vector){0};
    Factor a = p->a;
    a.data += row * a.row_step;
    Matrix b = corner(p->b, 0, column), c = corner(p->c, row, column);
    for (int left = p->k; left > 0; left--) {
        UNROLLED_FOR (int r = 0; r < rows; r++)
            UNROLLED_FOR (int v = 0; v < vectors; v++)
                sums[r][v] += a.data[r * a.row_step] * ((Vector *)b.data)[v];
        a.data += a.column_step;
        b.data += b.stride;
    }
    UNROLLED_FOR (int r = 0; r < rows; r++)
        UNROLLED_FOR (int v = 0; v < vectors; v++)
            ((Vector *)row_of(c, r))[v] = sums[r][v];
}

ALWAYS_INLINE void strip(const Multiply *p, int column, int vectors) {
    int row = 0;
    for (; p->m - row >= TILE_ROWS && p->m - row != TILE_ROWS + 2; row += TILE_ROWS)
        tile(p, row, column, TILE_ROWS, vectors);
    for (; p->m - row >= 4; row += 4)
        tile(p, row, column, 4, vectors);
    for (; p->m - row >= 2; row += 2)
        tile(p, row, column, 2, vectors);
    if (row < p->m)
        tile(p, row, column, 1, vectors);
}

void multiply(const Multiply *p) {
    int column = 0, n = round_up(p->n, LANES);
    for (; n - column >= TILE_COLUMNS; column += TILE_COLUMNS)
        strip(p, column, TILE_VECTORS);
    for (; TILE_VECTORS > 2 && n - column >= 2 * LANES; column += 2 * LANES)
        strip(p, column, 2);
    if (column < n)
        strip(p, column, 1);
}

/* Four by four, in a form that compilers turn into eight shuffles. */
ALWAYS_INLINE void transpose_block(Matrix to, Matrix from, float scale) {
    typedef float Four __attribute__((vector_size(16), aligned(4), may_alias));
    Four rows[4];
    UNROLLED_FOR (int r = 0; r < 4; r++)
        rows[r] = scale * *(Four *)row_of(from, r);
    UNROLLED_FOR (int round = 0; round < 2; round++) {
        Four a = rows[0], b = rows[1], c = rows[2], d = rows[3];
        rows[0] = (Four){a[0], c[0], a[1], c[1]};
        rows[1] = (Four){a[2], c[2], a[3], c[3]};
        rows[2] = (Four){b[0], d[0], b[1], d[1]};
        rows[3] = (Four){b[2], d[2], b[3], d[3]};
    }
    UNROLLED_FOR (int r = 0; r < 4; r++)
        *(Four *)row_of(to, r) = rows[r];
}

void transpose(Matrix to, Matrix from, int rows, int columns, float scale) {
    int whole_rows = rows & -4, whole_columns = columns & -4;
    for (int r = 0; r < whole_rows; r += 4)
        for (int c = 0; c < whole_columns; c += 4)
            transpose_block(corner(to, c, r), corner(from, r, c), scale);
    for (int r = whole_columns == columns ? whole_rows : 0; r < rows; r++)
        for (int c = r < whole_rows ? whole_columns : 0; c < columns; c++)
            row_of(to, c)[r] = scale * row_of(from, r)[c];
}
