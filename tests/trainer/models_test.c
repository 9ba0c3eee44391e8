/* Descriptions, checkpoints that don't fit them, and what parity with dropout off can't show. */
#include <math.h>

#include "tests/trainer/fixture.h"
#include "trial-runner/finetune/models/device.h"
#include "trial-runner/finetune/models/model.h"

#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

START_TEST(what_the_trainer_cannot_run_is_refused_with_the_key) {
    const char *const cases[][3] = {
        {"{\"model_type\": \"gpt2\"}", "\"gpt2\"", "`command` trial"},
        {"{}", "model_type in config.json is missing", "`command` trial"},
        {"{\"model_type\": \"bert\", \"position_embedding_type\": \"relative_key\"}",
         "position_embedding_type", "`command` trial"},
        {"{\"model_type\": \"bert\", \"hidden_act\": \"silu\"}", "hidden_act", "`command` trial"},
        {"{\"model_type\": \"deberta-v2\"}", "relative_attention", "`command` trial"},
        {"{\"model_type\": \"bert\", \"num_attention_heads\": 0}", "num_attention_heads", "from 1"},
        {"{\"model_type\": \"bert\", \"num_attention_heads\": 7}", "num_attention_heads", "divide"},
        {"{\"model_type\": \"t5\", \"d_model\": \"big\"}", "d_model", "number"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        ModelConfig config;
        Error error;
        ck_assert(!model_config_parse(parse_json(cases[i][0]), &config, &error));
        ck_assert_int_eq(error.kind, ERROR_INPUT);
        assert_contains(error.message, cases[i][1]);
        assert_contains(error.message, cases[i][2]);
    }
}
END_TEST

static void copy_with_config(const char *from, const char *members) {
    run_ok("rm -rf copy; cp -r %s copy", from);
    Json *config = parse_json(read_text("copy/config.json"));
    json_merge(config, parse_json(test_format("{%s}", members)));
    write_text("copy/config.json", test_keep(json_print(config), g_free));
}

START_TEST(weights_that_do_not_fit_the_config_are_refused) {
    const char *const cases[][2] = {
        {"\"num_hidden_layers\": 3", "have no bert.encoder.layer.2."},
        {"\"intermediate_size\": 32",
         "is [24, 16] in the weights, but config.json makes it [32, 16]"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        HeadFit head;
        Error error;
        copy_with_config(reference_path("bert"), cases[i][0]);
        ck_assert(!checkpoint_check("copy", LABELS("a", "b"), &head, &error));
        assert_contains(error.message, cases[i][1]);
    }
}
END_TEST

static HeadFit head_for(const char *folder, const char *const *labels) {
    HeadFit head;
    Error error;
    assert_ok(checkpoint_check(folder, labels, &head, &error), error);
    return head;
}

static Kernels *open_cpu(bool bf16) {
    KernelsError error;
    Kernels *kernels =
        kernels_open_cpu(&(KernelsOptions){.bf16 = bf16, .force_bf16 = bf16, .threads = 1}, &error);
    assert_ok(kernels, error);
    return kernels;
}

static Model *open_model(Kernels *kernels, const char *folder, const char *const *labels) {
    Error error;
    Model *model = model_open(kernels, folder, labels, 1, &error);
    assert_ok(model && parameters_allocate_gradients(&model->parameters, &error), error);
    return model;
}

START_TEST(a_head_is_kept_only_for_its_own_labels) {
    prepare_tiny("bert", PAIRS);
    attempt_ok((Attempt){"trial"});
    copy_with_config("trial/model",
                     "\"id2label\": {\"0\": \"NO\", \"1\": \"YES\", \"2\": \"MAYBE\"}");
    ck_assert_int_eq(head_for(reference_path("bert"), LABELS("a", "b")), HEAD_NEW);
    ck_assert_int_eq(head_for("copy", LABELS("no", "yes")), HEAD_REPLACED);
    ck_assert_int_eq(head_for("copy", LABELS("a", "b", "c")), HEAD_REPLACED);
    ck_assert_int_eq(head_for("copy", LABELS("0", "1", "2")), HEAD_KEPT);

    g_autoptr(Kernels) kernels = open_cpu(false);
    g_autoptr(Model) saved = open_model(kernels, "copy", LABELS("0", "1", "2"));
    g_autoptr(Model) sorted = open_model(kernels, "copy", LABELS("maybe", "no", "yes"));
    size_t offset = saved->layout->output.weight, width = saved->layout->config.width;
    ck_assert_mem_eq(sorted->parameters.values + offset,
                     saved->parameters.values + offset + 2 * width, width * sizeof(float));
}
END_TEST

START_TEST(a_new_head_is_drawn_as_transformers_draws_it) {
    enum { CLASSES = 300 };
    const char *labels[CLASSES + 1] = {0};
    for (int i = 0; i < CLASSES; i++)
        labels[i] = test_format("class %d", i);
    g_autoptr(Kernels) kernels = open_cpu(false);
    g_autoptr(Model) model = open_model(kernels, reference_path("bert"), labels);
    const Linear *output = &model->layout->output;
    const float *values = model->parameters.values;
    double sum = 0, squares = 0, count = (double)CLASSES * output->inputs;
    for (const float *weight = values + output->weight;
         weight < values + output->weight + (size_t)count; weight++) {
        sum += *weight;
        squares += *weight * *weight;
    }
    ck_assert_double_eq_tol(sum / count, 0, 0.01);
    ck_assert_double_eq_tol(sqrt(squares / count), model->layout->config.initializer_range, 0.01);
    ck_assert_mem_eq(values + output->bias, (float[CLASSES]){0}, CLASSES * sizeof(float));
}
END_TEST

static const char *const architectures[] = {"bert",    "distilbert", "roberta",
                                            "deberta", "t5",         "flan_t5"};

/* On three short rows, with the model's own dropout. It adds to the gradients. */
static double loss_with_dropout(Model *model) {
    static const int32_t ids[] = {5, 9, 12, 7, 20, 6, 6, 15, 8, 11, 4};
    g_autoptr(Batch) batch = batch_new(&model->layout->config);
    for (int row = 0; row < 3; row++) {
        batch_add_input(batch, ids + row, NULL, 9 - 3 * row);
        if (model->layout->config.encoder_decoder)
            batch_add_target(batch, ids + 2 + row, 3 + row);
        else
            ints_push(batch->labels, row);
    }
    Error error;
    double total = 0;
    assert_ok(model_run(model, batch, &(Goal){.scale = 0.1, .total = &total},
                        &(Learning){3, 4, NOTHING_FROZEN}, &error),
              error);
    return total;
}

static void move_along(Model *model, const Parameter *parameter, const float *direction,
                       float distance) {
    for (size_t i = 0; i < tensor_shape_size(&parameter->shape); i++)
        model->parameters.values[parameter->offset + i] += distance * direction[i];
}

static double length_of(const float *values, size_t count) {
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (double)values[i] * values[i];
    return sqrt(squares);
}

START_TEST(with_dropout_gradients_match_finite_differences) {
    const float step = 2e-4; /* small, so that few ReLUs change side */
    g_autoptr(Kernels) kernels = open_cpu(false);
    g_autoptr(Model) model =
        open_model(kernels, reference_path(architectures[_i]), LABELS("a", "b", "c"));
    loss_with_dropout(model);
    g_autofree float *gradients =
        g_memdup2(model->parameters.gradients, model->layout->size * sizeof(float));
    for (size_t i = 0; i < model->layout->parameters->len; i++) {
        const Parameter *parameter = layout_parameter(model->layout, i);
        const float *gradient = gradients + parameter->offset;
        double slope = length_of(gradient, tensor_shape_size(&parameter->shape));
        float distance = step / fmax(slope, 1e-6);
        move_along(model, parameter, gradient, distance);
        double above = loss_with_dropout(model);
        move_along(model, parameter, gradient, -2 * distance);
        double measured = (above - loss_with_dropout(model)) / (2 * step);
        move_along(model, parameter, gradient, distance);
        ck_assert_msg(fabs(measured - slope) < 3e-3 + 0.02 * slope, "%s: %g, not %g",
                      parameter->shape.name, slope, measured);
    }
}
END_TEST

START_TEST(bf16_stays_near_fp32) {
    g_autoptr(Kernels) exact = open_cpu(false), rounded = open_cpu(true);
    g_autoptr(Model) a =
        open_model(exact, reference_path(architectures[_i]), LABELS("a", "b", "c"));
    g_autoptr(Model) b =
        open_model(rounded, reference_path(architectures[_i]), LABELS("a", "b", "c"));
    ck_assert_int_eq(rounded->precision, PRECISION_BF16);
    double loss = loss_with_dropout(a),
           length = length_of(a->parameters.gradients, a->layout->size);
    ck_assert_double_eq_tol(loss_with_dropout(b), loss, 0.02 * loss);
    for (size_t i = 0; i < a->layout->size; i++)
        b->parameters.gradients[i] -= a->parameters.gradients[i];
    ck_assert_double_lt(length_of(b->parameters.gradients, a->layout->size), 0.15 * length);
}
END_TEST

/* The CPU back end skips nothing in so small a model. This one takes every hint at its word. */
static void (*plain_product)(Kernels *, const Product *);
static int hints_seen;

static void assert_many_zeros(const float *values, int count) {
    int zeros = 0;
    for (int i = 0; i < count; i++)
        zeros += values[i] == 0;
    ck_assert_int_gt(zeros, count / 4);
    hints_seen++;
}

static void trusting_product(Kernels *kernels, const Product *p) {
    if (p->sparse)
        assert_many_zeros(p->sparse == SPARSE_A ? p->a : p->b,
                          p->k * (p->sparse == SPARSE_A ? p->m : p->n));
    plain_product(kernels, p);
    if (p->wanted)
        assert_many_zeros(p->wanted, p->m * p->n);
    for (int i = 0; p->wanted && i < p->m * p->n; i++)
        ((float *)p->c)[i] *= ((const float *)p->wanted)[i] != 0;
}

START_TEST(t5_hints_at_its_relus_zeros_and_needs_nothing_that_they_skip) {
    g_autoptr(Kernels) kernels = open_cpu(false);
    g_autoptr(Model) plain = open_model(kernels, reference_path("t5"), NULL);
    g_autoptr(Model) skipping = open_model(kernels, reference_path("t5"), NULL);
    loss_with_dropout(plain);
    plain_product = kernels->product;
    kernels->product = trusting_product;
    loss_with_dropout(skipping);
    const ModelConfig *config = &plain->layout->config;
    ck_assert_int_eq(hints_seen, 5L * (config->layers + config->decoder_layers));
    ck_assert_double_eq(largest_difference(plain->parameters.gradients,
                                           skipping->parameters.gradients, plain->layout->size),
                        0);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("models");
    TCase *opening = test_case(suite, "opening");
    tcase_add_test(opening, what_the_trainer_cannot_run_is_refused_with_the_key);
    tcase_add_test(opening, weights_that_do_not_fit_the_config_are_refused);
    tcase_add_test(opening, a_head_is_kept_only_for_its_own_labels);
    tcase_add_test(opening, a_new_head_is_drawn_as_transformers_draws_it);
    TCase *passes = test_case(suite, "passes");
    tcase_add_loop_test(passes, with_dropout_gradients_match_finite_differences, 0,
                        G_N_ELEMENTS(architectures));
    tcase_add_loop_test(passes, bf16_stays_near_fp32, 0, G_N_ELEMENTS(architectures));
    tcase_add_test(passes, t5_hints_at_its_relus_zeros_and_needs_nothing_that_they_skip);
    return suite;
}
