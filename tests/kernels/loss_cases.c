#include "tests/kernels/rig.h"

typedef enum { APART, IN_PLACE, NO_GRADIENT, NAN_LOGIT } Variation;

typedef struct {
    Case about;
    Loss loss;
    double logit_range;
    Variation variation;
} LossCase;

static const LossCase CASES[] = {
    {{"two classes", TINY}, {1, 2, LOSS_CROSS_ENTROPY}, 2},
    {{"smoothed", TINY}, {7, 77, LOSS_CROSS_ENTROPY, .smoothing = 0.1f}, 5},
    {{"smoothed in place", TINY}, {3, 1100, LOSS_CROSS_ENTROPY, .smoothing = 0.2f}, 5, IN_PLACE},
    {{"huge logits", TINY}, {5, 9, LOSS_CROSS_ENTROPY}, 500},
    {{"evaluation", TINY}, {41, 3, LOSS_CROSS_ENTROPY}, 3, NO_GRADIENT},
    {{"diverged", TINY}, {3, 40, LOSS_CROSS_ENTROPY}, 3, NAN_LOGIT},
    {{"labels", TINY}, {6, 11, LOSS_BINARY_CROSS_ENTROPY}, 4},
    {{"huge label logits", TINY}, {3, 7, LOSS_BINARY_CROSS_ENTROPY}, 500, IN_PLACE},
    {{"diverged labels", TINY}, {2, 5, LOSS_BINARY_CROSS_ENTROPY}, 3, NAN_LOGIT},
    {{"scores", TINY}, {9, 1, LOSS_SQUARED_ERROR}, 3},
    {{"evaluated scores", TINY}, {4, 3, LOSS_SQUARED_ERROR}, 3, NO_GRADIENT},
    {{"many rows", MEDIUM}, {1100, 13, LOSS_CROSS_ENTROPY}, 5},
    {{"T5's vocabulary", LARGE}, {90, 32128, LOSS_CROSS_ENTROPY, .smoothing = 0.1f}, 12},
};

typedef struct {
    Loss loss;
    Tensor *logits, *labels, *targets, *total, *d_logits;
} Model;

static double log_sum_of(const Model *m, int row) {
    double sum = 0;
    for (int i = 0; i < m->loss.width; i++)
        sum += exp(*at(m->logits, row, i));
    return log(sum);
}

/* Returns an element's share of the loss, and sets its slope. */
static double element_loss(const Model *m, int row, int i, double log_sum, double *slope) {
    double x = *at(m->logits, row, i), target = *at(m->targets, row, i),
           smoothing = m->loss.smoothing;
    switch (m->loss.kind) {
    case LOSS_CROSS_ENTROPY:
        target = smoothing / m->loss.width + (i == m->labels->values[row]) * (1 - smoothing);
        *slope = exp(x - log_sum) - target;
        return target * (log_sum - x);
    case LOSS_BINARY_CROSS_ENTROPY:
        *slope = 1 / (1 + exp(-x)) - target;
        return target * log1p(exp(-x)) + (1 - target) * log1p(exp(x));
    default:
        *slope = 2 * (x - target);
        return (x - target) * (x - target);
    }
}

static void reference(void *context) {
    Model *m = context;
    m->total->values[0] = m->total->initial[0];
    clear(m->d_logits);
    for (int row = 0; row < m->loss.rows; row++) {
        double log_sum = log_sum_of(m, row), slope;
        for (int i = 0; i < m->loss.width; i++) {
            m->total->values[0] += m->loss.scale * element_loss(m, row, i, log_sum, &slope);
            add_to(m->d_logits, row, i, m->loss.scale * slope);
        }
    }
}

static Model make_model(Rig *rig, const LossCase *one) {
    int rows = one->loss.rows, width = one->loss.width;
    Model m = {one->loss, tensor(rig, "logits", FLOATS, rows, width)};
    m.logits->values[0] *= one->variation == NAN_LOGIT ? NAN : 1;
    rescale(rig, m.logits, one->logit_range, 0);
    m.labels = tensor(rig, "labels", INTEGERS, 1, rows);
    for (int row = 0; row < rows; row++)
        m.labels->values[row] = (width - 1 + 7 * row) % width;
    upload(rig, m.labels);
    m.targets = rescale(rig, tensor(rig, "targets", FLOATS, rows, width), 0.5, 0.5);
    m.total = rescale(rig, tensor(rig, "total", DOUBLES, 1, 1), 1, 2);
    m.d_logits =
        one->variation == IN_PLACE && !rig->bf16
            ? tensor_over(rig, "d_logits", m.logits)
            : tensor_if(one->variation != NO_GRADIENT, rig, "d_logits", ACTIVATIONS, rows, width);
    return m;
}

static void check(Rig *rig, const void *description) {
    const LossCase *one = description;
    Model m = make_model(rig, one);
    bool classes = m.loss.kind == LOSS_CROSS_ENTROPY;
    m.loss.labels = classes ? m.labels->device : NULL,
    m.loss.targets = classes ? NULL : m.targets->device;
    m.loss.logits = m.logits->device, m.loss.total = m.total->device,
    m.loss.d_logits = device(m.d_logits);
    m.loss.scale = 0.375f;
    rig->kernels->loss(rig->kernels, &m.loss);
    reference(&m);
    allow(m.total, 2e-6);
    allow_rounding(rig, m.d_logits);
    verify(rig);
    if (one->variation != NAN_LOGIT)
        verify_slope(rig, (Function){reference, &m, m.total}, m.logits, m.d_logits);
}

const CaseList LOSS_CASES = CASE_LIST(check, CASES);
