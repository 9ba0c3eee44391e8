#include "kernels/cuda/entries.cuh"
#include "kernels/cuda/strips.cuh"

namespace {

template <class T> __global__ void move(MoveRows op) {
    Place place = own_place(op.rows, op.width);
    if (place.available <= 0)
        return;
    Place from = op.from_rows ? place.in_row(op.from_rows[place.row]) : place;
    Place to = op.to_rows ? place.in_row(op.to_rows[place.row]) : place;
    int to_stride = stride_or(op.to_stride, op.width);
    Chunk values = from.load<T>(op.from, stride_or(op.from_stride, op.width));
    if (op.accumulate)
        values = values + to.load<T>(op.to, to_stride);
    to.store<T>(op.to, to_stride, values);
}

template <class T> __global__ void convert(void *to, const float *from, size_t count) {
    size_t first = (static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x) * CHUNK;
    if (first >= count)
        return;
    int available = count - first < CHUNK ? static_cast<int>(count - first) : CHUNK;
    write(static_cast<T *>(to) + first, available, read(from + first, available));
}

} // namespace

void cuda_move_rows(Kernels *kernels, const MoveRows *op) {
    Device &device = device_of(kernels);
    launch(device, FOR_PRECISION(device, move), strips(op->rows, op->width), *op);
}

void cuda_convert(Kernels *kernels, void *to, const float *from, size_t count) {
    Device &device = device_of(kernels);
    auto blocks = static_cast<unsigned>(divide_up<size_t>(count, STRIP_THREADS * CHUNK));
    if (blocks > 0)
        launch(device, FOR_PRECISION(device, convert), {blocks, STRIP_THREADS}, to, from, count);
}
