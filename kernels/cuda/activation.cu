#include "kernels/cuda/column_sums.cuh"
#include "kernels/cuda/entries.cuh"

namespace {

struct Point {
    float value, slope;
};

struct Curve {
    Chunk values, slopes;
};

INLINE Point gelu(float x) {
    constexpr float SQRT_HALF = 0.7071067811865476f, DENSITY_AT_ZERO = 0.3989422804014327f;
    float below = 0.5f * (1 + erff(x * SQRT_HALF));
    return {x * below, below + x * DENSITY_AT_ZERO * fast_exp2(-0.5f * LOG2_E * x * x)};
}

INLINE Point gelu_tanh(float x) {
    constexpr float LINEAR = 0.7978845608028654f, CUBIC = LINEAR * 0.044715f;
    float t = tanhf(x * (LINEAR + CUBIC * x * x)), below = 0.5f * (1 + t);
    return {x * below, below + 0.5f * x * (1 - t * t) * (LINEAR + 3 * CUBIC * x * x)};
}

INLINE Point hyperbolic_tangent(float x) {
    float t = tanhf(x);
    return {t, 1 - t * t};
}

/* NaN passes through, so that a run that diverges shows it. */
INLINE Point relu(float x) {
    return x <= 0 ? Point{0, 0} : Point{x, 1};
}

INLINE Point identity(float x) {
    return {x, 1};
}

template <Point (*function)(float)> INLINE Curve trace(Chunk x) {
    Curve curve;
    unrolled<CHUNK>([&](int i) {
        Point point = function(x[i]);
        curve.values[i] = point.value;
        curve.slopes[i] = point.slope;
    });
    return curve;
}

/* The forward kernel doesn't read the slopes, and the compiler drops them. */
INLINE Curve evaluate(ActivationKind kind, Chunk x) {
    switch (kind) {
    case ACTIVATION_RELU:
        return trace<relu>(x);
    case ACTIVATION_GELU:
        return trace<gelu>(x);
    case ACTIVATION_GELU_TANH:
        return trace<gelu_tanh>(x);
    case ACTIVATION_TANH:
        return trace<hyperbolic_tangent>(x);
    default:
        return trace<identity>(x);
    }
}

INLINE int input_stride(const Activation &op) {
    return op.gated ? 2 * op.width : op.width;
}

INLINE Place gate_of(const Activation &op, Place place) {
    return {place.row, place.column + op.width, place.available};
}

template <class T> INLINE Curve curve_at(const Activation &op, Place place) {
    return evaluate(op.kind, place.load<T>(op.x, input_stride(op)) + place.load_vector(op.bias));
}

template <class T> __global__ void activate(Activation op) {
    Place place = own_place(op.rows, op.width);
    if (place.available <= 0)
        return;
    Chunk y = curve_at<T>(op, place).values;
    if (op.gated)
        y = y * gate_of(op, place).load<T>(op.x, input_stride(op));
    place.store<T>(op.y, op.width, place.drop(op.dropout, y));
}

template <class T>
INLINE Chunk differentiate(const Activation &op, const ActivationGradients &gradients,
                           Place place) {
    Chunk dy = place.load<T>(gradients.dy, op.width);
    Curve curve = curve_at<T>(op, place);
    dy = place.drop(op.dropout, dy);
    Chunk dx = dy * curve.slopes;
    if (op.gated) {
        dx = dx * gate_of(op, place).load<T>(op.x, input_stride(op));
        gate_of(op, place).store<T>(gradients.dx, input_stride(op), dy * curve.values);
    }
    place.store<T>(gradients.dx, input_stride(op), dx);
    return dx;
}

template <class T>
__global__ void activate_backward(Activation op, ActivationGradients gradients,
                                  PartialSums partial) {
    Chunk d_bias = {};
    for (int row = own_row(); row < op.rows; row += rows_per_turn()) {
        Place place = own_place(op.rows, op.width, row);
        if (place.available > 0)
            d_bias = d_bias + differentiate<T>(op, gradients, place);
    }
    partial.store<0>(d_bias);
}

} // namespace

void cuda_activation(Kernels *kernels, const Activation *op) {
    Device &device = device_of(kernels);
    launch(device, FOR_PRECISION(device, activate), strips(op->rows, op->width), *op);
}

void cuda_activation_backward(Kernels *kernels, const Activation *op,
                              const ActivationGradients *gradients) {
    Device &device = device_of(kernels);
    Grid grid = strips(op->rows, op->width);
    PartialSums partial = {{gradients->d_bias}, op->width};
    if (gradients->d_bias)
        partial_sums_prepare(device, partial, grid);
    launch(device, FOR_PRECISION(device, activate_backward), grid, *op, *gradients, partial);
    partial_sums_add_to_totals(device, partial);
}
