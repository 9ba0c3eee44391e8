/* How the workers of an fp32 product divide its result. */
#pragma once

#include "kernels/cpu/cpu.h"
#include "kernels/cpu/tiles.h"

typedef struct {
    int row, end_row, column, end_column;
} Block;

/* Workers split the columns, in whole panels, until a share would be narrower than `min_panels`.
 * Then they split the rows too, and each packs some of the same panels as another. */
static inline Block worker_block(const Worker *worker, int rows, int columns, int panel_columns,
                                 int min_panels) {
    int panels = columns / panel_columns, bands = 1;
    while (worker->count % (2 * bands) == 0 && panels * bands < min_panels * worker->count)
        bands *= 2;
    Worker down = {.index = worker->index % bands, .count = bands};
    Worker across = {.index = worker->index / bands, .count = worker->count / bands};
    return (Block){(int)share_start(&down, rows), (int)share_end(&down, rows),
                   panel_columns * (int)share_start(&across, panels),
                   panel_columns * (int)share_end(&across, panels)};
}
