/* The reference is dense AdamW: it takes none of the short cuts that row states allow. */
#include "tests/kernels/rig.h"

enum { TABLE, MATRIX, BIAS, SEGMENT_COUNT, FROZEN_COUNT = 8, STEPS = 3 };

typedef struct {
    Case about;
    int table_rows, row_width, matrix_count, bias_count;
    float max_norm, weight_decay;
} AdamWCase;

static const AdamWCase CASES[] = {
    {{"clipped", TINY}, 9, 8, 64, 16, 1, 0.3f},
    {{"odd sizes, no clipping", TINY}, 7, 5, 131, 3, 0, 0.3f},
    {{"under the limit, no decay", TINY}, 6, 12, 1, 1, 100, 0},
    {{"several pieces", MEDIUM}, 150, 24, 140001, 77, 1, 0.3f},
    {{"millions of parameters", LARGE}, 2000, 384, 2359296, 3072, 1, 0.3f},
};

typedef struct {
    AdamW a;
    Segment segments[SEGMENT_COUNT];
    Tensor *parameters, *gradients, *first, *second, *working, *states, *norm;
} Model;

/* The matrix and the bias each follow frozen parameters. */
static int make_segments(Rig *rig, const AdamWCase *one, Model *m) {
    m->states = rescale(rig, tensor(rig, "states", BYTES, one->table_rows, 1), 0, 0);
    Segment *s = m->segments;
    s[TABLE] = (Segment){0,
                         (size_t)one->table_rows * one->row_width,
                         0.5f,
                         one->weight_decay,
                         false,
                         m->states->device,
                         one->row_width};
    s[MATRIX] =
        (Segment){s[TABLE].count + FROZEN_COUNT, one->matrix_count, 1, one->weight_decay, true};
    s[BIAS] = (Segment){s[MATRIX].offset + s[MATRIX].count + FROZEN_COUNT, one->bias_count, 2};
    return (int)(s[BIAS].offset + s[BIAS].count);
}

static void make_model(Rig *rig, const AdamWCase *one, Model *m) {
    int count = make_segments(rig, one, m);
    m->a = (AdamW){
        m->segments,
        SEGMENT_COUNT,
        device(m->parameters = tensor(rig, "parameters", FLOATS, 1, count)),
        device(m->gradients = tensor(rig, "gradients", FLOATS, 1, count)),
        device(m->first = rescale(rig, tensor(rig, "first moments", FLOATS, 1, count), 0, 0)),
        device(m->second = rescale(rig, tensor(rig, "second moments", FLOATS, 1, count), 0, 0)),
        device(m->working = tensor_if(rig->bf16, rig, "working", ACTIVATIONS, 1, count)),
        0.1f,
        0.9,
        0.999,
        1e-4f,
        .max_norm = one->max_norm,
        .gradient_norm = device(m->norm = tensor(rig, "norm", FLOATS, 1, 1)),
    };
    Tensor *results[] = {m->parameters, m->first, m->second, m->norm};
    for (size_t i = 0; i < G_N_ELEMENTS(results); i++)
        allow(results[i], FLOAT_TOLERANCE);
    allow_rounding(rig, m->working);
}

/* A row of the table gets a gradient on one step, on every step, or never. */
static void make_gradients(Rig *rig, Model *m) {
    const Segment *table = &m->segments[TABLE];
    for (size_t i = 0; i < m->gradients->count; i++) {
        int row = (int)(i / table->row_width);
        bool given = i >= table->count || row % 5 == 0 || row % 5 == m->a.step;
        m->gradients->values[i] = given ? g_rand_double_range(rig->random, -1, 1) : 0;
        if (given && i < table->count)
            m->states->values[row] = ROW_HAS_GRADIENT;
    }
    upload(rig, m->gradients);
    upload(rig, m->states);
}

static double reference_norm(const Model *m) {
    double squares = 0;
    for (const Segment *s = m->segments; s < m->segments + SEGMENT_COUNT; s++)
        for (size_t i = s->offset; i < s->offset + s->count; i++)
            squares += m->gradients->values[i] * m->gradients->values[i];
    return sqrt(squares);
}

static void reference_segment(Model *m, const Segment *s, double clip) {
    const AdamW *a = &m->a;
    double rate = (double)a->rate * s->rate_scale;
    double bias1 = 1 - pow(a->beta1, a->step), bias2 = 1 - pow(a->beta2, a->step);
    for (size_t i = s->offset; i < s->offset + s->count; i++) {
        double g = m->gradients->values[i] * clip, *p = &m->parameters->values[i];
        double first = m->first->values[i] = a->beta1 * m->first->values[i] + (1 - a->beta1) * g;
        double second = m->second->values[i] =
            a->beta2 * m->second->values[i] + (1 - a->beta2) * g * g;
        *p = *p * (1 - rate * s->weight_decay) -
             rate * first / bias1 / (sqrt(second / bias2) + a->epsilon);
        m->gradients->values[i] *= s->keep_gradient;
        if (m->working && !s->row_states)
            m->working->values[i] = *p;
    }
}

static void reference(Model *m) {
    double norm = m->norm->values[0] = reference_norm(m);
    for (int s = 0; s < SEGMENT_COUNT; s++)
        reference_segment(m, &m->segments[s],
                          m->a.max_norm > 0 ? fmin(1, m->a.max_norm / (norm + 1e-6)) : 1);
    for (size_t row = 0; row < m->states->count; row++)
        m->states->values[row] =
            m->states->values[row] == ROW_UNTOUCHED ? ROW_UNTOUCHED : ROW_HAS_MOMENTS;
}

static void check(Rig *rig, const void *description) {
    Model m;
    make_model(rig, description, &m);
    for (m.a.step = 1; m.a.step <= STEPS; m.a.step++) {
        make_gradients(rig, &m);
        rig->kernels->gradient_norm(rig->kernels, &m.a);
        rig->kernels->adamw(rig->kernels, &m.a);
        reference(&m);
        verify(rig);
    }
}

const CaseList ADAMW_CASES = CASE_LIST(check, CASES);
