#include "tests/kernels/rig.h"

typedef struct {
    Case about;
    Product p;
    bool bias, wanted;
} ProductCase;

static const ProductCase CASES[] = {
    {{"one element", TINY}, {1, 1, 1}},
    {{"linear layer", TINY}, {5, 19, 7, .transpose_b = true}, true},
    {{"aligned linear layer", TINY}, {9, 24, 16, .transpose_b = true}, true},
    {{"one row", TINY}, {1, 35, 13, .transpose_b = true, .c_stride = 40}},
    {{"one logit", TINY}, {7, 1, 12, .transpose_b = true, .c_is_float = true}, true},
    {{"scaled logits", TINY}, {3, 37, 8, .transpose_b = true, .c_is_float = true, .scale = 0.25f}},
    {{"scaled, with a bias", TINY}, {4, 9, 5, .c_stride = 11, .scale = -2}, true},
    {{"input gradient", TINY}, {13, 10, 3, .a_stride = 5, .b_stride = 17}},
    {{"added input gradient", TINY}, {6, 17, 9, .c_stride = 20, .accumulate = true}},
    {{"added output", TINY}, {3, 21, 6, .transpose_b = true, .accumulate = true, .scale = 3}},
    {{"weight gradient", TINY}, {11, 6, 5, .transpose_a = true, .c_is_float = true}},
    {{"weight gradient of one logit", TINY}, {1, 6, 5, .transpose_a = true, .c_is_float = true}},
    {{"weight gradient of one token", TINY}, {7, 6, 1, .transpose_a = true, .c_is_float = true}},
    {{"added weight gradient", TINY},
     {9, 14, 3, .a_stride = 27, .b_stride = 15, .c_stride = 16, .transpose_a = true,
      .c_is_float = true, .accumulate = true, .scale = 0.5f}},
    {{"a generation step", MEDIUM},
     {19, 333, 130, .a_stride = 135, .b_stride = 131, .c_stride = 340, .transpose_b = true},
     true},
    {{"a step of many beams", MEDIUM}, {64, 200, 70, .transpose_b = true, .accumulate = true}},
    {{"a step of one text", MEDIUM}, {2, 301, 77, .transpose_b = true, .scale = 0.5f}, true},
    {{"a deep step", MEDIUM}, {17, 52, 803, .transpose_b = true, .scale = 2}, true},
    {{"a small batch", MEDIUM},
     {115, 48, 401, .c_stride = 50, .transpose_b = true, .scale = 2},
     true},
    {{"a small batch's gradient", MEDIUM}, {101, 32, 390, .b_stride = 33, .accumulate = true}},
    {{"a wide gradient", MEDIUM}, {7, 3200, 9, .scale = 2}},
    {{"many tokens", MEDIUM}, {301, 67, 50, .transpose_b = true}, true},
    {{"gradient over many tokens", MEDIUM},
     {45, 70, 517, .transpose_a = true, .c_is_float = true, .accumulate = true}},
    {{"from a ReLU", MEDIUM},
     {35, 256, 71, .a_stride = 75, .b_stride = 72, .c_stride = 259, .transpose_b = true, .scale = 2,
      .sparse = SPARSE_A}},
    {{"from a ReLU, to an odd width", MEDIUM},
     {33, 40, 35, .transpose_b = true, .sparse = SPARSE_A}},
    {{"added gradient through a ReLU", MEDIUM},
     {131, 128, 65, .b_stride = 130, .accumulate = true, .scale = 0.5f, .sparse = SPARSE_A}},
    {{"weight gradient before a ReLU", MEDIUM},
     {263, 128, 65, .a_stride = 265, .transpose_a = true, .c_is_float = true, .sparse = SPARSE_A}},
    {{"weight gradient after a ReLU", MEDIUM},
     {128, 70, 33, .transpose_a = true, .c_is_float = true, .sparse = SPARSE_B}},
    {{"added weight gradient after a ReLU", MEDIUM},
     {128, 261, 34, .b_stride = 263, .c_stride = 262, .transpose_a = true, .c_is_float = true,
      .accumulate = true, .sparse = SPARSE_B}},
    {{"gradient of a ReLU's result", MEDIUM},
     {33, 401, 37, .a_stride = 39, .b_stride = 402, .scale = 2},
     .wanted = true},
    {{"BERT's projections", LARGE}, {413, 2304, 768, .transpose_b = true}, true},
    {{"a vocabulary's gradient", LARGE},
     {32128, 160, 29, .transpose_a = true, .c_is_float = true, .accumulate = true}},
    {{"a vocabulary's logits", LARGE},
     {150, 32128, 32, .transpose_b = true, .c_is_float = true, .scale = 0.1f}},
};

static void reference(const Product *p, const Tensor *a, const Tensor *b, const Tensor *bias,
                      Tensor *c) {
    for (int i = 0; i < p->m; i++)
        for (int j = 0; j < p->n; j++) {
            double sum = 0;
            for (int l = 0; l < p->k; l++)
                sum += *(p->transpose_a ? at(a, l, i) : at(a, i, l)) *
                       *(p->transpose_b ? at(b, j, l) : at(b, l, j));
            *at(c, i, j) = sum * (p->scale != 0 ? p->scale : 1) + value_or(bias, 0, j, 0) +
                           (p->accumulate ? *at(c, i, j) : 0);
        }
}

static Tensor *factor(Rig *rig, const char *name, int rows, int width, int stride,
                      bool transposed) {
    return strided_tensor(rig, name, ACTIVATIONS, transposed ? width : rows,
                          transposed ? rows : width, stride);
}

static void check_column_sums(Rig *rig, const Tensor *x, int stride) {
    Tensor *sums = tensor(rig, "column sums", FLOATS, 1, x->width);
    rig->kernels->column_sums(rig->kernels,
                              &(ColumnSums){x->rows, x->width, x->device, stride, sums->device});
    for (size_t i = 0; i < x->count; i++)
        sums->values[i % x->width] += x->values[i];
    allow(sums, FLOAT_TOLERANCE);
}

/* Leaves an eighth of the values, as their sizes. */
static void thin_out(Rig *rig, Tensor *x) {
    for (size_t i = 0; i < x->count; i++)
        x->values[i] = g_rand_int(rig->random) % 8 ? 0 : fabs(x->values[i]);
    upload(rig, x);
}

/* As the trainer does. */
static void zero_the_unwanted(Rig *rig, Tensor *c, const Tensor *wanted) {
    rig->kernels->activation_backward(
        rig->kernels, &(Activation){c->rows, c->width, ACTIVATION_RELU, .x = wanted->device},
        &(ActivationGradients){c->device, c->device});
    for (size_t i = 0; i < c->count; i++)
        c->values[i] *= wanted->values[i] != 0;
}

static void check(Rig *rig, const void *description) {
    const ProductCase *one = description;
    Product p = one->p;
    Tensor *a = factor(rig, "a", p.m, p.k, p.a_stride, p.transpose_a);
    Tensor *b = factor(rig, "b", p.k, p.n, p.b_stride, p.transpose_b);
    Tensor *c = strided_tensor(rig, "c", p.c_is_float ? FLOATS : ACTIVATIONS, p.m, p.n, p.c_stride);
    Tensor *bias = tensor_if(one->bias, rig, "bias", FLOATS, 1, p.n);
    Tensor *wanted = tensor_if(one->wanted, rig, "wanted", ACTIVATIONS, p.m, p.n);
    if (wanted || p.sparse)
        thin_out(rig, wanted ? wanted : p.sparse == SPARSE_A ? a : b);
    if (!p.accumulate)
        rescale(rig, c, NAN, 0);
    p.a = a->device, p.b = b->device, p.c = c->device, p.bias = device(bias);
    p.wanted = device(wanted);
    rig->kernels->product(rig->kernels, &p);
    reference(&p, a, b, bias, c);
    if (wanted)
        zero_the_unwanted(rig, c, wanted);
    allow(c, rig->bf16 && !p.c_is_float ? 1e-2 : FLOAT_TOLERANCE);
    check_column_sums(rig, a, p.a_stride);
    verify(rig);
}

const CaseList PRODUCT_CASES = CASE_LIST(check, CASES);
