#include "tests/kernels/rig.h"

typedef enum { APART, Y_OVER_X, DX_OVER_X, DX_OVER_DY } Overlap;

typedef struct {
    Case about;
    Activation a;
    bool bias;
    float dropout;
    Overlap overlap;
    double input_range; /* 4 unless given */
} ActivationCase;

static const ActivationCase CASES[] = {
    {{"one element", TINY}, {1, 1, ACTIVATION_GELU}},
    {{"gelu", TINY}, {5, 37, ACTIVATION_GELU}, true},
    {{"gelu, aligned", TINY}, {9, 64, ACTIVATION_GELU}, true, 0, DX_OVER_DY},
    {{"gelu in place", TINY}, {3, 24, ACTIVATION_GELU}, true, 0, Y_OVER_X},
    {{"gelu far out", TINY}, {4, 19, ACTIVATION_GELU}, .input_range = 300},
    {{"tanh gelu", TINY}, {4, 21, ACTIVATION_GELU_TANH}, true, 0, DX_OVER_X},
    {{"tanh gelu far out", TINY}, {4, 19, ACTIVATION_GELU_TANH}, .input_range = 300},
    {{"relu, dropped", TINY}, {6, 141, ACTIVATION_RELU}, false, 0.3f, DX_OVER_DY},
    {{"tanh, dropped", TINY}, {3, 16, ACTIVATION_TANH}, true, 0.1f},
    {{"tanh far out", TINY}, {4, 19, ACTIVATION_TANH}, .input_range = 100},
    {{"dropout alone", TINY}, {7, 9, ACTIVATION_NONE}, false, 0.5f},
    {{"gated", TINY}, {5, 13, ACTIVATION_GELU_TANH, true}},
    {{"gated, dropped", TINY}, {4, 40, ACTIVATION_GELU_TANH, true}, false, 0.2f, DX_OVER_X},
    {{"many rows", MEDIUM}, {131, 150, ACTIVATION_GELU}, true, 0.1f},
    {{"many gated rows", MEDIUM}, {70, 136, ACTIVATION_RELU, true}, false, 0.1f},
    {{"BERT's feed-forward", LARGE}, {611, 3072, ACTIVATION_GELU}, true},
};

typedef struct {
    Activation a;
    Tensor *x, *bias, *y;
} Model;

static double curve(ActivationKind kind, double x) {
    switch (kind) {
    case ACTIVATION_RELU:
        return fmax(x, 0);
    case ACTIVATION_GELU:
        return x * (1 + erf(x / M_SQRT2)) / 2;
    case ACTIVATION_GELU_TANH:
        return x * (1 + tanh(sqrt(M_2_PI) * (x + 0.044715 * x * x * x))) / 2;
    case ACTIVATION_TANH:
        return tanh(x);
    default:
        return x;
    }
}

static double slope(ActivationKind kind, double x) {
    return kind == ACTIVATION_RELU ? x > 0 : (curve(kind, x + 1e-5) - curve(kind, x - 1e-5)) / 2e-5;
}

static double input(const Model *m, int row, int i) {
    return *at(m->x, row, i) + value_or(m->bias, 0, i, 0);
}

static double gate(const Model *m, int row, int i) {
    return m->a.gated ? *at(m->x, row, m->a.width + i) : 1;
}

static void forward(void *context) {
    Model *m = context;
    for (int row = 0; row < m->a.rows; row++)
        for (int i = 0; i < m->a.width; i++)
            *at(m->y, row, i) = curve(m->a.kind, input(m, row, i)) * gate(m, row, i) *
                                dropout_factor(m->a.dropout, row, 0, i);
}

static void backward(const Model *m, const Tensor *dy, Tensor *dx, Tensor *d_bias) {
    for (int row = 0; row < m->a.rows; row++)
        for (int i = 0; i < m->a.width; i++) {
            double d = *at(dy, row, i) * dropout_factor(m->a.dropout, row, 0, i);
            *at(dx, row, i) = d * gate(m, row, i) * slope(m->a.kind, input(m, row, i));
            add_to(d_bias, 0, i, *at(dx, row, i));
            if (m->a.gated)
                *at(dx, row, m->a.width + i) = d * curve(m->a.kind, input(m, row, i));
        }
}

static void check_backward(Rig *rig, Model *m, Overlap overlap) {
    Tensor *dy = tensor(rig, "dy", ACTIVATIONS, m->a.rows, m->a.width);
    Tensor *dx = overlap == APART ? tensor(rig, "dx", ACTIVATIONS, m->a.rows, m->x->width)
                                  : tensor_over(rig, "dx", overlap == DX_OVER_X ? m->x : dy);
    Tensor *d_bias = tensor_if(m->bias, rig, "d_bias", FLOATS, 1, m->a.width);
    m->a.y = NULL;
    rig->kernels->activation_backward(
        rig->kernels, &m->a, &(ActivationGradients){dy->device, dx->device, device(d_bias)});
    backward(m, dy, dx, d_bias);
    allow_rounding(rig, dx);
    allow_rounding(rig, d_bias);
    verify(rig);
    verify_slope(rig, (Function){forward, m, m->y, dy}, m->x, dx);
    verify_slope(rig, (Function){forward, m, m->y, dy}, m->bias, d_bias);
}

static void check(Rig *rig, const void *description) {
    const ActivationCase *one = description;
    Model m = {one->a,
               tensor(rig, "x", ACTIVATIONS, one->a.rows, one->a.width * (1 + one->a.gated))};
    rescale(rig, m.x, one->input_range > 0 ? one->input_range : 4, 0);
    m.bias = tensor_if(one->bias, rig, "bias", FLOATS, 1, m.a.width);
    m.y = one->overlap == Y_OVER_X ? tensor_over(rig, "y", m.x)
                                   : tensor(rig, "y", ACTIVATIONS, m.a.rows, m.a.width);
    m.a.x = m.x->device, m.a.bias = device(m.bias), m.a.y = m.y->device;
    m.a.dropout = case_dropout(one->dropout, 0);
    rig->kernels->activation(rig->kernels, &m.a);
    forward(&m);
    allow_rounding(rig, m.y);
    verify(rig);
    if (one->overlap != Y_OVER_X)
        check_backward(rig, &m, one->overlap);
}

const CaseList ACTIVATION_CASES = CASE_LIST(check, CASES);
