/* The trainer against what tests/reference/write_references.py recorded from Transformers. */
#include <math.h>
#include <stdio.h>

#include "tests/trainer/fixture.h"
#include "trial-runner/finetune/models/device.h"
#include "trial-runner/finetune/models/generation.h"
#include "trial-runner/finetune/training/examples.h"
#include "trial-runner/finetune/training/learner.h"

typedef struct {
    const char *name;
    Json *reference;
    Weights *tensors;
    Trial trial;
    Learner learner;
    Error error;
} Case;

static char *references_folder(void) {
    const char *chosen = g_getenv("FTHPO_REFERENCES");
    return g_strdup(chosen ? chosen : REFERENCES_DIR);
}

static GPtrArray *case_names(void) {
    g_autofree char *folder = references_folder();
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(entries));)
        if (!g_str_has_suffix(name, ".jsonl"))
            g_ptr_array_add(names, g_strdup(name));
    return names;
}

/* NULL where the reference has no such tensor. */
static float *expected(Case *test, const char *name, size_t count) {
    if (!weights_find(test->tensors, name))
        return NULL;
    float *values = g_new(float, count);
    assert_ok(weights_read(test->tensors, name, values, count, &test->error), test->error);
    return values;
}

static float *downloaded(Case *test, const float *device, size_t count) {
    float *values = g_new(float, count);
    assert_ok(
        device_download(test->trial.kernels, values, device, count * sizeof *values, &test->error),
        test->error);
    return values;
}

static void copy_new_head(Case *test) {
    const Model *model = test->trial.model;
    for (size_t i = 0; i < model->layout->parameters->len; i++) {
        const Parameter *parameter = layout_parameter(model->layout, i);
        size_t count = tensor_shape_size(&parameter->shape);
        g_autofree float *values =
            expected(test, test_format("initial.%s", parameter->shape.name), count);
        if (values)
            model->kernels->upload(model->kernels, model->parameters.values + parameter->offset,
                                   values, count * sizeof *values);
    }
    parameters_refresh(&model->parameters);
}

static void case_open(Case *test, int index) {
    g_autoptr(GPtrArray) names = case_names();
    const char *root = test_keep(references_folder(), g_free);
    *test = (Case){test_format("%s", (char *)names->pdata[index])};
    const char *folder = test_format("%s/%s", root, test->name);
    test->reference = parse_json(read_text(test_format("%s/reference.json", folder)));
    test->tensors =
        weights_open_file(test_format("%s/reference.safetensors", folder), &test->error);
    assert_ok(test->tensors, test->error);
    prepare_settings(json_get(test->reference, "settings"), folder,
                     test_format("%s/rows.jsonl", root));
    g_setenv("FTHPO_PARAMS", "{\"dropout\": 0}", TRUE);
    g_setenv("FTHPO_THREADS", "1", TRUE);
    assert_ok(trial_open(&test->trial, "search", NULL, NULL, &test->error), test->error);
    assert_ok(learner_open(&test->learner, &test->trial, 0, &test->error), test->error);
    copy_new_head(test);
}

static void case_close(Case *test) {
    learner_clear(&test->learner);
    trial_clear(&test->trial);
    weights_close(test->tensors);
}

static void assert_below(const Case *test, const char *what, double difference, double limit) {
    if (g_getenv("FTHPO_REFERENCES"))
        printf("%s: %s differ by at most %.2g\n", test->name, what, difference);
    fflush(stdout);
    ck_assert_msg(difference <= limit, "%s: %s differ by %g", test->name, what, difference);
}

static Batch *first_rows(const Case *test, size_t count) {
    Batch *batch = batch_new(&test->trial.model->layout->config);
    for (size_t row = 0; row < count; row++)
        batch_add_example(batch, test->trial.dataset, &test->trial.dataset->train, row);
    return batch;
}

static double largest_size(const float *values, size_t count) {
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, fabsf(values[i]));
    return largest;
}

static size_t logit_count(const Case *test, const Batch *batch) {
    return (size_t)MAX(batch->shape.sequences, batch->shape.target_tokens) *
           test->trial.model->layout->output.outputs;
}

static Goal goal_for(const Case *test, const Batch *batch) {
    Goal goal = trial_goal(&test->trial, batch->shape.sequences, batch->shape.target_tokens);
    goal.total = test->learner.loss_total;
    return goal;
}

static void check_logits(Case *test, const Batch *batch, const Learning *learning) {
    Model *model = test->trial.model;
    size_t count = logit_count(test, batch);
    Goal goal = goal_for(test, batch);
    goal.logits = device_allocate(model->kernels, count * sizeof(float), "logits", &test->error);
    assert_ok(model_run(model, batch, &goal, learning, &test->error), test->error);
    g_autofree float *got = downloaded(test, goal.logits, count),
                     *want = expected(test, "logits", count);
    model->kernels->release(model->kernels, goal.logits);
    assert_below(test, learning ? "training logits" : "logits",
                 largest_difference(got, want, count), 1e-4);
}

/* As a share of each tensor's largest. The floor is for the keys' biases, whose gradient is 0. */
static void check_gradients(Case *test) {
    const Model *model = test->trial.model;
    double worst = 0;
    for (size_t i = 0; i < model->layout->parameters->len; i++) {
        const Parameter *parameter = layout_parameter(model->layout, i);
        size_t count = tensor_shape_size(&parameter->shape);
        g_autofree float *want =
            expected(test, test_format("gradient.%s", parameter->shape.name), count);
        ck_assert_msg(!want == (parameter->depth <= test->learner.optimizer.frozen_depth),
                      "%s: only one side trains %s", test->name, parameter->shape.name);
        if (!want)
            continue;
        g_autofree float *got =
            downloaded(test, model->parameters.gradients + parameter->offset, count);
        double share = largest_difference(got, want, count) / fmax(largest_size(want, count), 1e-3);
        ck_assert_msg(share < 1e-3, "%s: %s is off by %g", test->name, parameter->shape.name,
                      share);
        worst = fmax(worst, share);
    }
    assert_below(test, "gradients (relative)", worst, 1e-3);
}

static void check_first_batch(Case *test) {
    g_autoptr(Batch) batch = first_rows(test, test->learner.course.batch_rows);
    check_logits(test, batch, NULL);
    check_logits(test, batch, &(Learning){.frozen_depth = test->learner.optimizer.frozen_depth});
    check_gradients(test);
}

START_TEST(logits_and_gradients_match) {
    Case test;
    case_open(&test, _i);
    check_first_batch(&test);
    case_close(&test);
}
END_TEST

/* The mean over the logits of each one's variance. */
static double logit_variance(Case *test, const Batch *batch, Goal goal, size_t count) {
    enum { DRAWS = 1000 };
    Model *model = test->trial.model;
    g_autofree float *logits = g_new(float, count);
    g_autofree double *sums = g_new0(double, count);
    double squares = 0;
    goal.logits = logits;
    for (int draw = 0; draw < DRAWS; draw++) {
        Learning learning = {1, draw, .frozen_depth = model->layout->head_depth - 1};
        assert_ok(model_run(model, batch, &goal, &learning, &test->error), test->error);
        for (size_t i = 0; i < count; i++) {
            sums[i] += logits[i];
            squares += (double)logits[i] * logits[i];
        }
    }
    for (size_t i = 0; i < count; i++)
        squares -= sums[i] * sums[i] / DRAWS;
    return squares / (DRAWS - 1) / (double)count;
}

/* The masks are not PyTorch's, but a missing site or a wrong rate shows in the logits' spread. */
START_TEST(dropout_varies_the_logits_as_much) {
    Case test;
    ModelConfig own;
    g_unsetenv("CUDA_VISIBLE_DEVICES");
    case_open(&test, _i);
    assert_ok(model_config_read(test.trial.dataset->model_folder, &own, &test.error), test.error);
    test.trial.model->layout->config.dropouts = own.dropouts;
    g_autoptr(Batch) batch = first_rows(&test, test.learner.course.batch_rows);
    double variance =
        logit_variance(&test, batch, goal_for(&test, batch), logit_count(&test, batch));
    double ratio = variance / json_number(test.reference, "dropout_variance", NAN);
    assert_below(&test, "variances (relative)", fabs(ratio - 1), 0.08);
    case_close(&test);
}
END_TEST

static double step_in_file_order(Case *test) {
    Course *course = &test->learner.course;
    for (uint32_t row = 0; row < course->rows; row++)
        course->order[row] = row;
    course->ordered_epoch = test->learner.steps_done / course->epoch_steps;
    Health health;
    learner_forget_loss(&test->learner);
    assert_ok(learner_step(&test->learner, &test->error) &&
                  learner_health(&test->learner, &health, &test->error),
              test->error);
    return health.loss;
}

START_TEST(twenty_steps_give_the_trainers_losses) {
    Case test;
    case_open(&test, _i);
    assert_ok(learner_fit_memory(&test.learner, 0, &test.error), test.error);
    float got[20], want[20];
    for (int step = 0; step < 20; step++) {
        got[step] = step_in_file_order(&test);
        want[step] = cJSON_GetArrayItem(json_get(test.reference, "losses"), step)->valuedouble;
    }
    assert_below(&test, "losses", largest_difference(got, want, 20),
                 g_getenv("FTHPO_REFERENCES") ? 1e-3 : 1e-4);
    case_close(&test);
}
END_TEST

static const char *generated(Case *test, const Json *options) {
    Decoding decoding = {json_int(options, "num_beams", 0), json_int(options, "max_length", 0),
                         json_number(options, "repetition_penalty", 1),
                         json_number(options, "length_penalty", 1)};
    g_autoptr(Batch) batch = first_rows(test, test->trial.dataset->train.rows);
    g_autoptr(GPtrArray) outputs =
        model_generate(test->trial.model, batch, &decoding, &test->error);
    assert_ok(outputs, test->error);
    g_autoptr(Json) all = json_array();
    for (size_t i = 0; i < outputs->len; i++) {
        const GArray *tokens = outputs->pdata[i];
        json_push(all, cJSON_CreateIntArray(ints(tokens), (int)tokens->len));
    }
    return test_keep(json_print(all), g_free);
}

static void check_generation(Case *test) {
    const Json *decodings = json_get(test->reference, "generated");
    ck_assert_int_eq(json_first(decodings) != NULL,
                     test->trial.model->layout->config.encoder_decoder);
    JSON_EACH (options, decodings) {
        ck_assert_str_eq(generated(test, options),
                         test_keep(json_print(json_get(options, "tokens")), g_free));
    }
}

START_TEST(greedy_and_beam_search_give_the_same_tokens) {
    Case test;
    case_open(&test, _i);
    check_generation(&test);
    case_close(&test);
}
END_TEST

START_TEST(the_cuda_code_matches_on_its_stand_in) {
    Case test;
    if (!use_cuda_stand_in())
        return;
    case_open(&test, _i);
    ck_assert(!device_is_host(test.trial.kernels));
    check_first_batch(&test);
    check_generation(&test);
    case_close(&test);
}
END_TEST

Suite *test_suite(void) {
    g_autoptr(GPtrArray) names = case_names();
    Suite *suite = suite_create("trainer parity");
    TCase *parity = test_case(suite, "parity");
    tcase_add_loop_test(parity, logits_and_gradients_match, 0, names->len);
    tcase_add_loop_test(parity, twenty_steps_give_the_trainers_losses, 0, names->len);
    tcase_add_loop_test(parity, greedy_and_beam_search_give_the_same_tokens, 0, names->len);
    tcase_add_loop_test(test_case(suite, "stand-in"), the_cuda_code_matches_on_its_stand_in, 0,
                        names->len);
    tcase_add_loop_test(test_case(suite, "dropout"), dropout_varies_the_logits_as_much, 0,
                        names->len);
    return suite;
}
