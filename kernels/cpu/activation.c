#include "kernels/cpu/exponential.h"
#include "kernels/cpu/install.h"

enum { BIAS_SUMS, ZEROS, INPUT, GATE, UPSTREAM, VALUES, SLOPES, BUFFER_COUNT };

typedef struct {
    float value, slope;
} Point;

/* The normal distribution's tail is from Abramowitz and Stegun's 26.2.17, within 7.5e-8. It shares
 * its exponential with the slope. */
ALWAYS_INLINE Point gelu(float x) {
    float density = 0.39894228f * exponential(-0.5f * x * x), t = 1 / (1 + 0.2316419f * fabsf(x));
    float tail = density * t *
                 (0.31938153f + t * (-0.356563782f +
                                     t * (1.781477937f + t * (-1.821255978f + t * 1.330274429f))));
    float below = x < 0 ? tail : 1 - tail;
    return (Point){x * below, below + x * density};
}

ALWAYS_INLINE Point gelu_tanh(float x) {
    const float linear = 2 * 0.79788456f, cubic = linear * 0.044715f;
    float s = sigmoid(x * (linear + cubic * x * x));
    return (Point){x * s, s + x * s * (1 - s) * (linear + 3 * cubic * x * x)};
}

ALWAYS_INLINE Point hyperbolic_tangent(float x) {
    float value = 2 * sigmoid(2 * x) - 1;
    return (Point){value, 1 - value * value};
}

ALWAYS_INLINE Point relu(float x) {
    return (Point){x < 0 ? 0 : x, x > 0 ? 1.0f : 0};
}

ALWAYS_INLINE Point identity(float x) {
    return (Point){x, 1};
}

typedef struct {
    /* y = f(x + bias) */
    void (*values)(float *y, const float *x, const float *bias, int width);
    /* dx = dy * f'(x + bias) */
    void (*gradients)(float *dx, const float *dy, const float *x, const float *bias, int width);
} Curve;

#define DEFINE_CURVE(f)                                                                            \
    static void f##_values(float *y, const float *x, const float *bias, int width) {               \
        SIMD_FOR (int i = 0; i < width; i++)                                                       \
            y[i] = f(x[i] + bias[i]).value;                                                        \
    }                                                                                              \
    static void f##_gradients(float *dx, const float *dy, const float *x, const float *bias,       \
                              int width) {                                                         \
        SIMD_FOR (int i = 0; i < width; i++)                                                       \
            dx[i] = dy[i] * f(x[i] + bias[i]).slope;                                               \
    }

DEFINE_CURVE(identity)
DEFINE_CURVE(relu)
DEFINE_CURVE(gelu)
DEFINE_CURVE(gelu_tanh)
DEFINE_CURVE(hyperbolic_tangent)

static const Curve CURVES[] = {
    [ACTIVATION_NONE] = {identity_values, identity_gradients},
    [ACTIVATION_RELU] = {relu_values, relu_gradients},
    [ACTIVATION_GELU] = {gelu_values, gelu_gradients},
    [ACTIVATION_GELU_TANH] = {gelu_tanh_values, gelu_tanh_gradients},
    [ACTIVATION_TANH] = {hyperbolic_tangent_values, hyperbolic_tangent_gradients},
};

static float *buffer(const Worker *worker, int index) {
    return worker_buffer(worker, index, ((const Activation *)worker->operation)->width);
}

/* Half 0 of something shaped like x is what f takes, and half 1 is the gate. */
static Rows half_of(const Worker *worker, const void *data, int half) {
    const Activation *a = worker->operation;
    Rows whole = rows_at(worker, data, a->gated ? 2 * a->width : a->width, 0);
    return columns_of(whole, (size_t)half * a->width, a->width);
}

static const float *bias_or_zeros(const Worker *worker) {
    const Activation *a = worker->operation;
    return a->bias ? a->bias : zero_row(buffer(worker, ZEROS), a->width);
}

static void forward_share(const Worker *worker) {
    const Activation *a = worker->operation;
    const float *bias = bias_or_zeros(worker);
    Rows x = half_of(worker, a->x, 0), y = rows_at(worker, a->y, a->width, 0);
    WORKER_EACH (row, worker, a->rows) {
        float *values = row_target(y, row, buffer(worker, VALUES));
        CURVES[a->kind].values(values, read_row(x, row, buffer(worker, INPUT)), bias, a->width);
        if (a->gated)
            multiply_rows(values, values,
                          read_row(half_of(worker, a->x, 1), row, buffer(worker, GATE)), a->width);
        write_row(y, row, drop_row(a->dropout, row, values, values, a->width));
    }
}

/* Writes the gate's gradient, and returns the gradient of f's value. */
static const float *through_gate(const Worker *worker, int row, const float *dy, const float *x,
                                 const float *zeros) {
    const Activation *a = worker->operation;
    const ActivationGradients *g = worker->gradients;
    float *values = buffer(worker, VALUES), *gated = buffer(worker, GATE);
    multiply_rows(gated, dy, read_row(half_of(worker, a->x, 1), row, gated), a->width);
    CURVES[a->kind].values(values, x, zeros, a->width);
    write_row(half_of(worker, g->dx, 1), row, multiply_rows(values, values, dy, a->width));
    return gated;
}

static void backward_share(const Worker *worker) {
    const Activation *a = worker->operation;
    const ActivationGradients *g = worker->gradients;
    const float *bias = bias_or_zeros(worker);
    float *sums = zero_row(buffer(worker, BIAS_SUMS), a->width),
          *upstream = buffer(worker, UPSTREAM);
    Rows dy_rows = rows_at(worker, g->dy, a->width, 0), dx_rows = half_of(worker, g->dx, 0);
    WORKER_EACH (row, worker, a->rows) {
        const float *x = read_row(half_of(worker, a->x, 0), row, buffer(worker, INPUT));
        const float *dy =
            drop_row(a->dropout, row, upstream, read_row(dy_rows, row, upstream), a->width);
        if (a->gated)
            dy = through_gate(worker, row, dy, x, bias);
        float *dx = row_target(dx_rows, row, buffer(worker, SLOPES));
        CURVES[a->kind].gradients(dx, dy, x, bias, a->width);
        if (g->d_bias)
            add_rows(sums, sums, dx, a->width);
        write_row(dx_rows, row, dx);
    }
}

static void activation(Kernels *kernels, const Activation *a) {
    cpu_run(kernels, &(Job){forward_share, a, NULL, (size_t)a->rows * a->width,
                            buffers_floats(BUFFER_COUNT, a->width)});
}

static void activation_backward(Kernels *kernels, const Activation *a,
                                const ActivationGradients *g) {
    Job job = {backward_share, a, g, (size_t)a->rows * a->width,
               buffers_floats(BUFFER_COUNT, a->width)};
    cpu_add_partial_sums(kernels, cpu_run(kernels, &job), buffers_floats(BIAS_SUMS, a->width),
                         g->d_bias, a->width);
}

void ISA_NAME(install_activation)(Kernels *kernels) {
    kernels->activation = activation;
    kernels->activation_backward = activation_backward;
}
