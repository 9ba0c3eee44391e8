#include "tests/kernels/rig.h"

typedef struct {
    Case about;
    MoveRows m;
    bool gather, scatter;
} MoveCase;

static const MoveCase CASES[] = {
    {{"strided copy", TINY}, {3, 5, .from_stride = 9, .to_stride = 6}},
    {{"sum", TINY}, {4, 16, .accumulate = true}},
    {{"gather", TINY}, {7, 24, .from_stride = 72}, .gather = true},
    {{"scatter", TINY}, {5, 1}, .scatter = true},
    {{"added scatter", TINY}, {6, 37, .to_stride = 38, .accumulate = true}, true, true},
    {{"many rows", MEDIUM}, {301, 40, .accumulate = true}, true, true},
    {{"wide rows", LARGE}, {1500, 768}, .gather = true},
};

static void check(Rig *rig, const void *description) {
    const MoveCase *one = description;
    MoveRows m = one->m;
    g_autofree int32_t *from_rows = g_new0(int32_t, m.rows), *to_rows = g_new0(int32_t, m.rows);
    for (int i = 0; i < m.rows; i++) {
        from_rows[i] = one->gather ? g_rand_int_range(rig->random, 0, m.rows) : i;
        to_rows[i] = one->scatter ? 2 * (m.rows - i) - 1 : i;
    }
    Tensor *from = strided_tensor(rig, "from", ACTIVATIONS, m.rows, m.width, m.from_stride);
    Tensor *to = strided_tensor(rig, "to", ACTIVATIONS, 2 * m.rows, m.width, m.to_stride);
    m.from = from->device, m.to = to->device;
    m.from_rows = one->gather ? integers(rig, "from_rows", from_rows, m.rows)->device : NULL;
    m.to_rows = one->scatter ? integers(rig, "to_rows", to_rows, m.rows)->device : NULL;
    rig->kernels->move_rows(rig->kernels, &m);
    for (int i = 0; i < m.rows; i++)
        for (int j = 0; j < m.width; j++)
            *at(to, to_rows[i], j) =
                *at(from, from_rows[i], j) + m.accumulate * *at(to, to_rows[i], j);
    if (m.accumulate)
        allow_rounding(rig, to);
    verify(rig);
}

const CaseList MOVE_CASES = CASE_LIST(check, CASES);
