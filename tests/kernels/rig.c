#include "tests/kernels/rig.h"

#include <string.h>

#include "kernels/bf16.h"

/* As a float, guard bytes are NaN, so reading them spoils a result as well. */
enum { GUARD_BYTES = 256, GUARD = 0xff };

static const size_t TYPE_BYTES[] = {
    [FLOATS] = 4, [DOUBLES] = 8, [INTEGERS] = 4, [BYTES] = 1, [BFLOATS] = 2};

static Type stored_type(const Rig *rig, const Tensor *t) {
    return t->type != ACTIVATIONS ? t->type : rig->bf16 ? BFLOATS : FLOATS;
}

static void encode(Type type, void *to, double value) {
    switch (type) {
    case DOUBLES:
        *(double *)to = value;
        break;
    case INTEGERS:
        *(int32_t *)to = (int32_t)value;
        break;
    case BYTES:
        *(int8_t *)to = (int8_t)value;
        break;
    case BFLOATS:
        *(uint16_t *)to = bf16_from_float((float)value);
        break;
    default:
        *(float *)to = (float)value;
    }
}

static double decode(Type type, const void *from) {
    switch (type) {
    case DOUBLES:
        return *(const double *)from;
    case INTEGERS:
        return *(const int32_t *)from;
    case BYTES:
        return *(const int8_t *)from;
    case BFLOATS:
        return bf16_to_float(*(const uint16_t *)from);
    default:
        return *(const float *)from;
    }
}

static size_t offset_of(const Rig *rig, const Tensor *t, size_t i) {
    return GUARD_BYTES +
           (i / t->width * t->stride + i % t->width) * TYPE_BYTES[stored_type(rig, t)];
}

static size_t block_bytes(const Rig *rig, const Tensor *t) {
    return offset_of(rig, t, t->count) + GUARD_BYTES;
}

static char *block_of(const Tensor *t) {
    return (char *)t->device - GUARD_BYTES;
}

void upload(Rig *rig, Tensor *t) {
    size_t bytes = block_bytes(rig, t);
    char *block = memset(g_malloc(bytes), GUARD, bytes);
    for (size_t i = 0; i < t->count; i++) {
        char *element = block + offset_of(rig, t, i);
        encode(stored_type(rig, t), element, t->values[i]);
        t->initial[i] = t->values[i] = decode(stored_type(rig, t), element);
    }
    rig->kernels->upload(rig->kernels, block_of(t), block, bytes);
    g_free(block);
}

static Tensor *add_tensor(Rig *rig, Tensor shape) {
    shape.count = (size_t)shape.rows * shape.width;
    shape.values = g_new0(double, shape.count);
    shape.initial = g_new0(double, shape.count);
    Tensor *t = g_memdup2(&shape, sizeof shape);
    g_ptr_array_add(rig->tensors, t);
    return t;
}

Tensor *strided_tensor(Rig *rig, const char *name, Type type, int rows, int width, int stride) {
    Tensor *t = add_tensor(rig, (Tensor){name, type, rows, width, stride_or(stride, width)});
    char *block = rig->kernels->allocate(rig->kernels, block_bytes(rig, t));
    ck_assert_ptr_nonnull(block);
    t->device = block + GUARD_BYTES;
    for (size_t i = 0; i < t->count; i++)
        t->values[i] = g_rand_int(rig->random) / 0x1p31 - 1;
    upload(rig, t);
    return t;
}

Tensor *tensor(Rig *rig, const char *name, Type type, int rows, int width) {
    return strided_tensor(rig, name, type, rows, width, 0);
}

Tensor *tensor_if(bool wanted, Rig *rig, const char *name, Type type, int rows, int width) {
    return wanted ? tensor(rig, name, type, rows, width) : NULL;
}

Tensor *integers(Rig *rig, const char *name, const int32_t *values, int count) {
    Tensor *t = tensor(rig, name, INTEGERS, 1, count);
    for (int i = 0; i < count; i++)
        t->values[i] = values[i];
    upload(rig, t);
    return t;
}

Tensor *tensor_over(Rig *rig, const char *name, Tensor *input) {
    input->overwritten = true;
    return add_tensor(rig, (Tensor){name, ACTIVATIONS, input->rows, input->width, input->stride,
                                    .device = input->device, .borrows = true});
}

Tensor *rescale(Rig *rig, Tensor *t, double scale, double shift) {
    for (size_t i = 0; i < t->count; i++)
        t->values[i] = t->values[i] * scale + shift;
    upload(rig, t);
    return t;
}

void clear(Tensor *t) {
    if (t)
        memset(t->values, 0, t->count * sizeof(double));
}

void allow(Tensor *t, double tolerance) {
    if (t)
        t->tolerance = tolerance;
}

void allow_rounding(Rig *rig, Tensor *t) {
    allow(t, rig->bf16 ? 1e-2 : FLOAT_TOLERANCE);
}

static double typical_size(const Tensor *t) {
    double squares = 0;
    for (size_t i = 0; i < t->count; i++)
        squares += isfinite(t->values[i]) ? t->values[i] * t->values[i] : 0;
    return sqrt(squares / (double)t->count);
}

static bool matches(double got, double expected, double slack) {
    if (!isfinite(expected))
        return isnan(expected) ? isnan(got) : got == expected;
    return fabs(got - expected) <= slack;
}

/* Turns each element into guard bytes once it is checked. */
static void verify_elements(Rig *rig, const Tensor *t, unsigned char *block) {
    double typical = typical_size(t) + t->floor;
    Type type = stored_type(rig, t);
    for (size_t i = 0; i < t->count; i++) {
        unsigned char *element = block + offset_of(rig, t, i);
        double got = decode(type, element), expected = t->values[i];
        if (!t->overwritten && !matches(got, expected, t->tolerance * (fabs(expected) + typical)))
            ck_abort_msg("%s, %s: %s[%zu, %zu] is %.9g, not %.9g", rig->name,
                         rig->bf16 ? "bf16" : "fp32", t->name, i / t->width, i % t->width, got,
                         expected);
        memset(element, GUARD, TYPE_BYTES[type]);
    }
}

static void verify_tensor(Rig *rig, const Tensor *t) {
    size_t bytes = block_bytes(rig, t);
    g_autofree unsigned char *block = g_malloc(bytes);
    ck_assert_msg(rig->kernels->download(rig->kernels, block, block_of(t), bytes), "%s: %s",
                  rig->name, rig->kernels->error.message);
    if (t->tolerance > 0)
        g_checksum_update(rig->results, block, (gssize)bytes);
    verify_elements(rig, t, block);
    for (size_t i = 0; i < bytes; i++)
        if (block[i] != GUARD)
            ck_abort_msg("%s: a write outside %s, at byte %td", rig->name, t->name,
                         (ptrdiff_t)i - GUARD_BYTES);
}

void verify(Rig *rig) {
    for (guint i = 0; i < rig->tensors->len; i++)
        verify_tensor(rig, rig->tensors->pdata[i]);
}

/* The sum of y * dy, with x moved by `distance` along `direction`. */
static double objective(Function f, Tensor *x, const double *direction, double distance) {
    for (size_t i = 0; i < x->count; i++)
        x->values[i] = x->initial[i] + distance * direction[i];
    f.forward(f.context);
    double sum = 0;
    for (size_t i = 0; i < f.y->count; i++)
        sum += f.y->values[i] * (f.dy ? f.dy->values[i] : 1);
    return sum;
}

void verify_slope(Rig *rig, Function f, Tensor *x, const Tensor *dx) {
    const double step = 1e-6;
    if (!dx || !rig->check_slopes)
        return;
    g_autofree double *direction = g_new(double, x->count);
    double slope = 0;
    for (size_t i = 0; i < x->count; i++) {
        direction[i] = dropout_mix(i + 1) / 0x1p31 - 1;
        slope += direction[i] * (dx->values[i] - (dx->type == FLOATS ? dx->initial[i] : 0));
    }
    double measured =
        (objective(f, x, direction, step) - objective(f, x, direction, -step)) / (2 * step);
    objective(f, x, direction, 0);
    ck_assert_msg(fabs(measured - slope) < 1e-4 * (1 + fabs(slope)),
                  "%s: %s gives a slope of %.9g, and differences give %.9g", rig->name, dx->name,
                  slope, measured);
}

double dropout_factor(Dropout dropout, int row, int head, int column) {
    bool kept = dropout_keeps(dropout, dropout_row_key(dropout, row, head), column);
    return kept ? 1 / (1 - dropout.threshold / 65536.0) : 0;
}

Dropout case_dropout(float probability, int site) {
    Dropout dropout = dropout_make(probability, 0x123456789abcULL, 7, site);
    dropout.first_row = 11;
    return dropout;
}

static void free_tensors(Rig *rig) {
    for (guint i = 0; i < rig->tensors->len; i++) {
        Tensor *t = rig->tensors->pdata[i];
        if (!t->borrows)
            rig->kernels->release(rig->kernels, block_of(t));
        g_free(t->values);
        g_free(t->initial);
        g_free(t);
    }
}

/* Returns a digest of the case's results. */
static char *run_case(Kernels *kernels, const CaseList *list, const Case *one, bool check_slopes) {
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(one->name));
    g_autoptr(GPtrArray) tensors = g_ptr_array_new();
    g_autoptr(GChecksum) results = g_checksum_new(G_CHECKSUM_MD5);
    Rig rig = {kernels, one->name, kernels->precision == PRECISION_BF16, check_slopes, random,
               tensors, results};
    list->check(&rig, one);
    free_tensors(&rig);
    return g_strdup(g_checksum_get_string(results));
}

void run_cases(BackEnd back_end, const CaseList *list) {
    for (size_t i = 0; i < list->count; i++) {
        const Case *one = (const Case *)((const char *)list->cases + i * list->case_bytes);
        if (one->size > back_end.largest)
            continue;
        g_autofree char *first = run_case(back_end.kernels, list, one, one->size == TINY);
        if (back_end.largest == TINY)
            continue;
        g_autofree char *second = run_case(back_end.kernels, list, one, false);
        ck_assert_msg(g_str_equal(first, second), "%s: a second run gave other bits", one->name);
    }
}
