#include "tests/kernels/rig.h"

typedef struct {
    Case about;
    int rows, width;
    int table_rows[EMBED_MAX_TABLES];
    bool states, skips;
} EmbedCase;

static const EmbedCase CASES[] = {
    {{"one token", TINY}, 1, 1, {3}},
    {{"words, positions and types", TINY}, 13, 24, {40, 9, 2}, .states = true},
    {{"odd width, with skipped ids", TINY}, 21, 37, {6, 5}, true, true},
    {{"one id many times", TINY}, 150, 8, {1}},
    {{"many tokens", MEDIUM}, 700, 33, {900, 50, 2}, true, true},
    {{"one id over a thousand times", MEDIUM}, 1100, 40, {1}},
    {{"BERT's tables", LARGE}, 3000, 768, {4000, 512, 2}, true},
};

typedef struct {
    Embed e;
    Tensor *tables[EMBED_MAX_TABLES], *y;
} Model;

static void forward(void *context) {
    Model *m = context;
    clear(m->y);
    for (int t = 0; t < m->e.table_count; t++)
        for (int row = 0; row < m->e.rows; row++)
            for (int i = 0; m->e.ids[t][row] >= 0 && i < m->e.width; i++)
                *at(m->y, row, i) += *at(m->tables[t], m->e.ids[t][row], i);
}

static void check_backward(Rig *rig, const EmbedCase *one, Model *m, int t, const Tensor *dy) {
    const int32_t *ids = m->e.ids[t];
    Tensor *d_table = tensor(rig, "d_table", FLOATS, one->table_rows[t], one->width);
    Tensor *states =
        one->states ? rescale(rig, tensor(rig, "states", BYTES, d_table->rows, 1), 0, t % 2) : NULL;
    rig->kernels->embed_backward(
        rig->kernels,
        &(EmbedGradients){one->rows, one->width, ids, dy->device, d_table->device, device(states)});
    for (int row = 0; row < one->rows; row++) {
        for (int i = 0; ids[row] >= 0 && i < one->width; i++)
            *at(d_table, ids[row], i) += *at(dy, row, i);
        if (states && ids[row] >= 0)
            states->values[ids[row]] = ROW_HAS_GRADIENT;
    }
    allow(d_table, FLOAT_TOLERANCE);
    verify(rig);
    verify_slope(rig, (Function){forward, m, m->y, dy}, m->tables[t], d_table);
}

static void check(Rig *rig, const void *description) {
    const EmbedCase *one = description;
    Model m = {{one->rows, one->width}, .y = tensor(rig, "y", ACTIVATIONS, one->rows, one->width)};
    g_autofree int32_t *ids = g_new(int32_t, (size_t)EMBED_MAX_TABLES * one->rows);
    for (int t = 0; t < EMBED_MAX_TABLES && one->table_rows[t]; t = ++m.e.table_count) {
        m.tables[t] = tensor(rig, "table", FLOATS, one->table_rows[t], one->width);
        m.e.tables[t] = m.tables[t]->device;
        m.e.ids[t] = &ids[(size_t)t * one->rows];
        for (int row = 0; row < one->rows; row++)
            ids[t * one->rows + row] = g_rand_int_range(rig->random, 0, one->table_rows[t]);
    }
    m.e.y = m.y->device;
    rig->kernels->embed(rig->kernels, &m.e);
    forward(&m);
    allow_rounding(rig, m.y);
    verify(rig);
    m.y->overwritten = true;
    for (int row = 0; one->skips && row < one->rows; row += 3)
        ids[row] = -1;
    Tensor *dy = tensor(rig, "dy", ACTIVATIONS, one->rows, one->width);
    for (int t = 0; t < m.e.table_count; t++)
        check_backward(rig, one, &m, t, dy);
}

const CaseList EMBED_CASES = CASE_LIST(check, CASES);
