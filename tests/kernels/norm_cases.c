#include "tests/kernels/rig.h"

enum {
    BIAS = 1 << 0,
    RESIDUAL = 1 << 1,
    RMS = 1 << 2, /* and no shift */
    DROPOUT = 1 << 3,
    OUTPUT_DROPOUT = 1 << 4,
    D_SUM = 1 << 5,
    IN_PLACE = 1 << 6,
    INFERENCE = 1 << 7,
    FROZEN = 1 << 8,
    OFF_CENTRE = 1 << 9,
    BERT = BIAS | RESIDUAL | DROPOUT,
    T5 = RMS | RESIDUAL | DROPOUT | D_SUM,
};

typedef struct {
    Case about;
    int rows, width, parts;
} NormCase;

static const NormCase CASES[] = {
    {{"one row", TINY}, 1, 3, 0},
    {{"embeddings", TINY}, 5, 37, OUTPUT_DROPOUT},
    {{"embeddings in place", TINY}, 3, 24, OUTPUT_DROPOUT | IN_PLACE},
    {{"post-norm", TINY}, 7, 45, BERT},
    {{"post-norm in place", TINY}, 9, 64, BERT | IN_PLACE},
    {{"post-norm, nothing dropped", TINY}, 2, 264, BIAS | RESIDUAL | IN_PLACE},
    {{"post-norm inference", TINY}, 4, 40, BIAS | RESIDUAL | INFERENCE | IN_PLACE},
    {{"frozen", TINY}, 3, 16, BERT | FROZEN},
    {{"far from zero", TINY}, 3, 50, OFF_CENTRE},
    {{"pre-norm", TINY}, 6, 131, T5},
    {{"pre-norm in place", TINY}, 5, 32, T5 | OUTPUT_DROPOUT | IN_PLACE},
    {{"pre-norm embeddings", TINY}, 4, 20, RMS | DROPOUT | D_SUM},
    {{"pre-norm inference", TINY}, 2, 8, RMS | INFERENCE},
    {{"many rows", MEDIUM}, 203, 72, BERT},
    {{"the widest", MEDIUM}, 3, NORM_MAX_WIDTH, T5},
    {{"BERT's", LARGE}, 2011, 768, BERT},
    {{"T5's", LARGE}, 700, 1024, T5 | IN_PLACE},
};

typedef struct {
    Norm n;
    Tensor *x, *bias, *residual, *gain, *shift, *sum, *statistics, *y;
    Tensor *dy, *d_sum, *d_residual, *dx, *d_bias, *d_gain, *d_shift;
    Tensor *objective; /* sum of y * dy + sum * d_sum */
} Model;

static double normalised(const Model *m, int row, int i) {
    return (*at(m->sum, row, i) - *at(m->statistics, row, 0)) * *at(m->statistics, row, 1);
}

static void sum_row(Model *m, int row) {
    double mean = 0, variance = 0;
    for (int i = 0; i < m->n.width; i++) {
        double biased = *at(m->x, row, i) + value_or(m->bias, 0, i, 0);
        *at(m->sum, row, i) =
            value_or(m->residual, row, i, 0) + biased * dropout_factor(m->n.dropout, row, 0, i);
        mean += m->n.rms ? 0 : *at(m->sum, row, i) / m->n.width;
    }
    for (int i = 0; i < m->n.width; i++)
        variance += pow(*at(m->sum, row, i) - mean, 2) / m->n.width;
    *at(m->statistics, row, 0) = mean;
    *at(m->statistics, row, 1) = 1 / sqrt(variance + m->n.epsilon);
}

static void forward(void *context) {
    Model *m = context;
    clear(m->objective);
    for (int row = 0; row < m->n.rows; row++) {
        sum_row(m, row);
        for (int i = 0; i < m->n.width; i++) {
            double y = normalised(m, row, i) * *at(m->gain, 0, i) + value_or(m->shift, 0, i, 0);
            *at(m->y, row, i) = y *= dropout_factor(m->n.output_dropout, row, 0, i);
            add_to(m->objective, 0, 0,
                   y * value_or(m->dy, row, i, 0) +
                       *at(m->sum, row, i) * value_or(m->d_sum, row, i, 0));
        }
    }
}

static double undropped_dy(const Model *m, int row, int i) {
    return *at(m->dy, row, i) * dropout_factor(m->n.output_dropout, row, 0, i);
}

static void backward_row(Model *m, int row) {
    double common = 0, along = 0;
    for (int i = 0; i < m->n.width; i++) {
        double d = undropped_dy(m, row, i);
        add_to(m->d_shift, 0, i, d);
        add_to(m->d_gain, 0, i, d * normalised(m, row, i));
        common += m->n.rms ? 0 : d * *at(m->gain, 0, i) / m->n.width;
        along += d * *at(m->gain, 0, i) * normalised(m, row, i) / m->n.width;
    }
    for (int i = 0; i < m->n.width; i++) {
        double d =
            undropped_dy(m, row, i) * *at(m->gain, 0, i) - common - along * normalised(m, row, i);
        d = d * *at(m->statistics, row, 1) + value_or(m->d_sum, row, i, 0);
        add_to(m->d_residual, row, i, d);
        add_to(m->dx, row, i, d *= dropout_factor(m->n.dropout, row, 0, i));
        add_to(m->d_bias, 0, i, d);
    }
}

/* Over `input` if there is one and the case asks for it. */
static Tensor *rows(Rig *rig, const NormCase *one, const char *name, Tensor *input) {
    return input && one->parts & IN_PLACE ? tensor_over(rig, name, input)
                                          : tensor(rig, name, ACTIVATIONS, one->rows, one->width);
}

static void make_gradients(Rig *rig, const NormCase *one, Model *m) {
    bool learns = !(one->parts & FROZEN);
    m->dy = rows(rig, one, "dy", NULL);
    m->d_sum = one->parts & D_SUM ? rows(rig, one, "d_sum", NULL) : NULL;
    m->d_residual = m->residual ? rows(rig, one, "d_residual", m->d_sum) : NULL;
    m->dx = learns ? rows(rig, one, "dx", m->dy) : NULL;
    m->d_bias = tensor_if(learns && m->bias, rig, "d_bias", FLOATS, 1, one->width);
    m->d_gain = tensor_if(learns, rig, "d_gain", FLOATS, 1, one->width);
    m->d_shift = tensor_if(learns && m->shift, rig, "d_shift", FLOATS, 1, one->width);
    clear(m->d_residual);
    clear(m->dx);
}

static void check_backward(Rig *rig, Model *m) {
    m->n.x = m->n.residual = m->n.y = NULL;
    NormGradients g = {m->dy->device,     device(m->d_sum),  device(m->d_residual), device(m->dx),
                       device(m->d_bias), device(m->d_gain), device(m->d_shift)};
    rig->kernels->norm_backward(rig->kernels, &m->n, &g);
    for (int row = 0; row < m->n.rows; row++)
        backward_row(m, row);
    Tensor *pairs[][2] = {{m->x, m->dx},
                          {m->residual, m->d_residual},
                          {m->bias, m->d_bias},
                          {m->gain, m->d_gain},
                          {m->shift, m->d_shift}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        allow_rounding(rig, pairs[i][1]);
    verify(rig);
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        verify_slope(rig, (Function){forward, m, m->objective}, pairs[i][0], pairs[i][1]);
}

static Model make_model(Rig *rig, const NormCase *one) {
    int parts = one->parts;
    Model m = {.x = rescale(rig, rows(rig, one, "x", NULL), 2, parts & OFF_CENTRE ? 60 : 0.3)};
    m.bias = tensor_if(parts & BIAS, rig, "bias", FLOATS, 1, one->width);
    m.residual = parts & RESIDUAL ? rows(rig, one, "residual", NULL) : NULL;
    m.gain = rescale(rig, tensor(rig, "gain", FLOATS, 1, one->width), 0.5, 1);
    m.shift = tensor_if(!(parts & RMS), rig, "shift", FLOATS, 1, one->width);
    m.sum = rows(rig, one, "sum", parts & RMS ? m.residual : m.x);
    m.y = rows(rig, one, "y", parts & RMS ? m.x : m.residual);
    m.statistics = tensor(rig, "statistics", FLOATS, one->rows, 2);
    m.objective = tensor(rig, "objective", DOUBLES, 1, 1);
    m.objective->overwritten = true;
    m.sum->overwritten = m.statistics->overwritten = parts & INFERENCE;
    m.n = (Norm){one->rows,
                 one->width,
                 parts & RMS,
                 1e-2f,
                 m.x->device,
                 device(m.bias),
                 device(m.residual),
                 m.gain->device,
                 device(m.shift),
                 case_dropout(parts & DROPOUT ? 0.2f : 0, 0),
                 case_dropout(parts & OUTPUT_DROPOUT ? 0.3f : 0, 1),
                 parts & INFERENCE ? NULL : m.sum->device,
                 parts & INFERENCE ? NULL : m.statistics->device,
                 m.y->device};
    return m;
}

static void check(Rig *rig, const void *description) {
    const NormCase *one = description;
    Model m = make_model(rig, one);
    rig->kernels->norm(rig->kernels, &m.n);
    forward(&m);
    allow_rounding(rig, m.sum);
    allow_rounding(rig, m.statistics);
    allow_rounding(rig, m.y);
    verify(rig);
    if (one->parts & INFERENCE)
        return;
    make_gradients(rig, one, &m);
    check_backward(rig, &m);
}

const CaseList NORM_CASES = CASE_LIST(check, CASES);
