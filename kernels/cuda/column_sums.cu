#include "kernels/cuda/column_sums.cuh"

#include "kernels/cuda/entries.cuh"

namespace {

/* What fits at once when each has up to 80 registers. More would only add a short last wave. */
constexpr int THREADS_PER_PROCESSOR = 768;

__global__ void add_to_totals(const __grid_constant__ PartialSums partial) {
    float *total = partial.totals[blockIdx.y];
    if (!total)
        return;
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    const float *sums =
        partial.sums + static_cast<size_t>(blockIdx.y) * partial.blocks * partial.width;
    Floats<1> sum = {};
    for (int block = threadIdx.y; column < partial.width && block < partial.blocks;
         block += blockDim.y)
        sum[0] += sums[static_cast<size_t>(block) * partial.width + column];
    sum = sum_down(sum);
    if (threadIdx.y == 0 && column < partial.width)
        total[column] += sum[0];
}

template <class T> __global__ void sum_columns(ColumnSums op, PartialSums partial) {
    Chunk sum = {};
    for (int row = own_row(); row < op.rows; row += rows_per_turn())
        sum = sum + own_place(op.rows, op.width, row).load<T>(op.x, stride_or(op.stride, op.width));
    partial.store<0>(sum);
}

} // namespace

void partial_sums_prepare(Device &device, PartialSums &partial, Grid &grid) {
    int threads_per_turn = grid.threads.x * grid.threads.y * grid.blocks.y;
    int enough = max(1, device.processors * THREADS_PER_PROCESSOR / threads_per_turn);
    partial.blocks = grid.blocks.x = min(static_cast<int>(grid.blocks.x), enough);
    grid.shared_bytes = down_shared_bytes(grid.threads);
    partial.sums = static_cast<float *>(
        device_scratch(device, sizeof(float) * MAX_TOTALS * partial.blocks * partial.width));
}

void partial_sums_add_to_totals(Device &device, const PartialSums &partial) {
    int totals = MAX_TOTALS;
    while (totals > 0 && !partial.totals[totals - 1])
        totals--;
    dim3 threads(WARP, 16);
    if (totals > 0)
        launch(device, add_to_totals,
               {dim3(divide_up(partial.width, WARP), totals), threads, down_shared_bytes(threads)},
               partial);
}

void cuda_column_sums(Kernels *kernels, const ColumnSums *op) {
    Device &device = device_of(kernels);
    Grid grid = strips(op->rows, op->width);
    PartialSums partial = {{op->sums}, op->width};
    partial_sums_prepare(device, partial, grid);
    launch(device, FOR_PRECISION(device, sum_columns), grid, *op, partial);
    partial_sums_add_to_totals(device, partial);
}
