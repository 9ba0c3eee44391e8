/* A row's threads hold all of it in registers, so each tensor is read once. */
#include "kernels/cuda/column_sums.cuh"
#include "kernels/cuda/entries.cuh"

namespace {

constexpr int MAX_THREADS = NORM_MAX_WIDTH / CHUNK;

enum { D_GAIN, D_SHIFT, D_BIAS };

/* Zero past the row's end. */
INLINE Chunk standardise(Chunk values, Place place, float mean, float scale) {
    unrolled<CHUNK>(
        [&](int i) { values[i] = i < place.available ? (values[i] - mean) * scale : 0; });
    return values;
}

template <class T> INLINE Chunk form_sum(const Norm &op, Place place) {
    Chunk x = place.load<T>(op.x, op.width), bias = place.load_vector(op.bias);
    Chunk residual = op.residual ? place.load<T>(op.residual, op.width) : Chunk{};
    Chunk sum = residual + place.drop(op.dropout, x + bias);
    if (op.sum)
        place.store<T>(op.sum, op.width, sum);
    return sum;
}

template <class T> __global__ void __launch_bounds__(MAX_THREADS) normalise(Norm op) {
    Place place = own_place(op.rows, op.width);
    Chunk sum = form_sum<T>(op, place);
    float mean = op.rms ? 0 : reduce_across(sum.sum()) / op.width;
    Chunk centred = standardise(sum, place, mean, 1);
    float scale = rsqrtf(reduce_across((centred * centred).sum()) / op.width + op.epsilon);
    Chunk y = standardise(sum, place, mean, scale) * place.load_vector(op.gain) +
              place.load_vector(op.shift);
    place.store<T>(op.y, op.width, place.drop(op.output_dropout, y));
    if (op.statistics && place.column == 0 && place.row < op.rows)
        write(op.statistics + 2 * static_cast<size_t>(place.row), 2, Floats<2>{{mean, scale}});
}

/* Takes the gradient of the standardised row back to the row itself. */
INLINE Chunk through_standardising(const Norm &op, Chunk gradient, Chunk standard, float scale) {
    Floats<2> sums = reduce_across(Floats<2>{{gradient.sum(), (gradient * standard).sum()}});
    float mean = op.rms ? 0 : sums[0] / op.width, slope = sums[1] / op.width;
    unrolled<CHUNK>(
        [&](int i) { gradient[i] = (gradient[i] - mean - standard[i] * slope) * scale; });
    return gradient;
}

/* Returns dx. */
template <class T>
INLINE Chunk pass_back(const Norm &op, const NormGradients &gradients, Place place, Chunk d_sum) {
    if (gradients.d_sum)
        d_sum = d_sum + place.load<T>(gradients.d_sum, op.width);
    if (gradients.d_residual)
        place.store<T>(gradients.d_residual, op.width, d_sum);
    Chunk dx = place.drop(op.dropout, d_sum);
    if (gradients.dx)
        place.store<T>(gradients.dx, op.width, dx);
    return dx;
}

template <class T>
__global__ void __launch_bounds__(MAX_THREADS)
    normalise_backward(Norm op, NormGradients gradients, PartialSums partial) {
    Chunk d_gain = {}, d_shift = {}, d_bias = {};
    for (int first = blockIdx.x * blockDim.y; first < op.rows; first += rows_per_turn()) {
        Place place = own_place(op.rows, op.width, first + threadIdx.y);
        Floats<2> statistics = read<2>(op.statistics + 2 * static_cast<size_t>(place.row),
                                       place.row < op.rows ? 2 : 0);
        Chunk dy = place.load<T>(gradients.dy, op.width), sum = place.load<T>(op.sum, op.width);
        Chunk standard = standardise(sum, place, statistics[0], statistics[1]);
        dy = place.drop(op.output_dropout, dy);
        d_gain = d_gain + dy * standard;
        d_shift = d_shift + dy;
        Chunk d_sum =
            through_standardising(op, dy * place.load_vector(op.gain), standard, statistics[1]);
        d_bias = d_bias + pass_back<T>(op, gradients, place, d_sum);
    }
    partial.store<D_GAIN>(d_gain);
    partial.store<D_SHIFT>(d_shift);
    partial.store<D_BIAS>(d_bias);
}

Grid whole_rows(Device &device, const Norm &op, int threads) {
    if (op.width > NORM_MAX_WIDTH)
        device_fail(device,
                    "the model's hidden size is %d, and the most on a GPU is %d. Use a "
                    "smaller model",
                    op.width, NORM_MAX_WIDTH);
    Grid grid = strips(op.rows, op.width, round_up(divide_up(op.width, CHUNK), WARP), threads);
    grid.shared_bytes = ACROSS_SHARED_BYTES;
    return grid;
}

} // namespace

void cuda_norm(Kernels *kernels, const Norm *op) {
    Device &device = device_of(kernels);
    launch(device, FOR_PRECISION(device, normalise), whole_rows(device, *op, 128), *op);
}

void cuda_norm_backward(Kernels *kernels, const Norm *op, const NormGradients *gradients) {
    Device &device = device_of(kernels);
    Grid grid = whole_rows(device, *op, STRIP_THREADS);
    PartialSums partial = {{gradients->d_gain, gradients->d_shift, gradients->d_bias}, op->width};
    partial_sums_prepare(device, partial, grid);
    launch(device, FOR_PRECISION(device, normalise_backward), grid, *op, *gradients, partial);
    partial_sums_add_to_totals(device, partial);
}
