/* fthpo-trainer through the CUDA back end, against the CPU's. It runs on the stand-in, unless
 * scripts/gpu-check names a real module in FTHPO_CUDA_MODULE and the models in FTHPO_REFERENCES. */
#include <math.h>

#include "tests/trainer/fixture.h"

enum { EPOCHS = 2 };

static const char *const MODELS[][2] = {
    {"bert", PAIRS ", \"weight_decay\": 0.1"},
    {"deberta", PAIRS},
    {"t5", TEXTS},
    {"flan_t5", TEXTS ", \"generation_num_beams\": 2"},
    {"distilbert", "\"text\": \"text\", \"label\": [\"cat\", \"dog\", \"red\"]"},
    {"roberta", "\"text\": \"text\", \"label\": \"score\", \"frozen_layers\": 1"},
    {"xlm_roberta", PAIRS ", \"label_smoothing_factor\": 0.1"},
};
enum { MODELS_WITH_OWN_ATTENTION = 3 };

static const char *input_path(const char *name) {
    const char *folder = g_getenv("FTHPO_REFERENCES");
    return folder ? test_format("%s/%s", folder, name) : reference_path(name);
}

/* With a smaller epsilon, Adam turns the rounding of a gradient that should be 0 into a step. */
static void prepare(int model) {
    prepare_settings(
        parse_json(test_format("{%s, \"learning_rate\": 0.005, \"adam_epsilon\": 1e-4, "
                               "\"per_device_train_batch_size\": 7, \"max_length\": 20, "
                               "\"num_train_epochs\": %d}",
                               MODELS[model][1], EPOCHS)),
        input_path(MODELS[model][0]), input_path("rows.jsonl"));
}

static const char *on_cuda(const char *variables) {
    const char *module = g_getenv("FTHPO_CUDA_MODULE"), *gpus = g_getenv("CUDA_VISIBLE_DEVICES");
    return test_format("FTHPO_CUDA_MODULE='%s' CUDA_VISIBLE_DEVICES='%s' %s",
                       module ? module : build_path("tests/cuda/cuda-stand-in.so"),
                       gpus && *gpus ? gpus : "0", variables);
}

static const char *fact(const Outcome *outcome, const char *name) {
    return json_string(outcome->facts, name, "");
}

static void assert_same_losses(const Outcome *cuda, const Outcome *cpu, double relative_error) {
    ck_assert_str_ne(fact(cuda, "device"), fact(cpu, "device"));
    for (int i = 0; i < 2 * EPOCHS; i++) {
        const char *name = i % 2 ? "eval_loss" : "loss";
        double expected = metric_at(cpu, i / 2, name);
        ck_assert_double_eq_tol(metric_at(cuda, i / 2, name), expected, expected * relative_error);
    }
}

/* Dropout is on, and draws the same masks on both. */
START_TEST(training_follows_the_cpu_in_both_precisions) {
    prepare(_i);
    Outcome cpu = attempt_ok((Attempt){"cpu", .prefix = "CUDA_VISIBLE_DEVICES="});
    Outcome fp32 = attempt_ok((Attempt){"fp32", .prefix = on_cuda("")});
    assert_same_losses(&fp32, &cpu, 2e-5);
    ck_assert_str_eq(fact(&fp32, "precision"), "fp32");
    Outcome bf16 = attempt_ok((Attempt){"bf16", "\"bf16\": true", on_cuda("")});
    assert_same_losses(&bf16, &cpu, 1e-2);
    if (!g_getenv("FTHPO_CUDA_MODULE"))
        ck_assert_str_eq(fact(&bf16, "precision"), "bf16");
    if (strstr(MODELS[_i][1], "target"))
        ck_assert_double_eq(metric_at(&fp32, 1, "eval_rougeL"), metric_at(&cpu, 1, "eval_rougeL"));
}
END_TEST

START_TEST(a_resumed_trial_has_the_same_bits_and_its_model_scores_alike_on_the_cpu) {
    prepare(_i);
    const char *bf16 = "\"bf16\": true", *in_parts = on_cuda("FTHPO_MICRO_BATCH=4");
    Outcome unbroken = attempt_ok((Attempt){"unbroken", bf16, in_parts});
    attempt_ok((Attempt){"paused", bf16, in_parts, "p"});
    Outcome resumed = attempt_ok((Attempt){"paused", bf16, on_cuda("FTHPO_FROM_EPOCH=1")});
    ck_assert_int_eq(report_count(&resumed), 1);
    ck_assert(same_weights("unbroken", "paused"));
    double loss = metric_at(&unbroken, 1, "eval_loss");
    ck_assert_double_eq_tol(json_number(score_on_cpu("paused"), "eval_loss", NAN), loss,
                            loss * 1e-2);
}
END_TEST

static const char *waits_in(int steps) {
    return run_ok("FTHPO_TRIAL_DIR=. FTHPO_PARAMS='{\"bf16\": true, \"max_steps\": %d, "
                  "\"per_device_train_batch_size\": 1}' %s fthpo-trainer train search 2>&1 | "
                  "grep '^CUDA stand-in: the host waited'",
                  steps, on_cuda("STAND_IN_REPORT=1"));
}

START_TEST(more_steps_bring_no_more_waits) {
    prepare(_i);
    ck_assert_str_eq(waits_in(2), waits_in(5));
}
END_TEST

START_TEST(a_full_gpu_fails_the_trial_as_out_of_memory) {
    prepare(0);
    Outcome outcome = attempt_run((Attempt){"trial", .prefix = on_cuda("STAND_IN_MEMORY_MIB=8")});
    ck_assert_str_eq(json_string(outcome.failure, "kind", ""), "out_of_memory");
}
END_TEST

START_TEST(gpu_check_fails_where_there_is_no_gpu) {
    write_text("nvidia-smi", "#!/bin/sh\necho 'No devices were found'\nexit 6\n");
    Ran ran =
        run_shell("chmod +x nvidia-smi; PATH=$PWD:$PATH '%s'", source_path("scripts/gpu-check"));
    ck_assert_int_eq(ran.status, 1);
    assert_contains(ran.err, "there is no GPU here");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("trainer on the CUDA back end");
    TCase *anywhere = test_case(suite, "any device"), *stand_in = test_case(suite, "stand-in");
    tcase_add_loop_test(anywhere, training_follows_the_cpu_in_both_precisions, 0,
                        G_N_ELEMENTS(MODELS));
    tcase_add_loop_test(anywhere,
                        a_resumed_trial_has_the_same_bits_and_its_model_scores_alike_on_the_cpu, 0,
                        MODELS_WITH_OWN_ATTENTION);
    tcase_add_loop_test(stand_in, more_steps_bring_no_more_waits, 0, MODELS_WITH_OWN_ATTENTION);
    tcase_add_test(stand_in, a_full_gpu_fails_the_trial_as_out_of_memory);
    tcase_add_test(stand_in, gpu_check_fails_where_there_is_no_gpu);
    return suite;
}
