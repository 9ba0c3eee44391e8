/* fthpo-trainer as its runner sees it. */
#include <math.h>
#include <signal.h>

#include "tests/trainer/fixture.h"
#include "trial-runner/finetune/models/device.h"
#include "trial-runner/finetune/training/evaluation.h"
#include "trial-runner/finetune/training/learner.h"

/* Between them they have every kind of tensor, dropout and checkpointed row. */
static const char *const variety[][2] = {
    {"bert", PAIRS},
    {"deberta", PAIRS ", \"weight_decay\": 0.1"},
    {"roberta", "\"text\": \"text\", \"label\": \"score\", \"frozen_layers\": 1"},
    {"t5", TEXTS},
    {"flan_t5", TEXTS ", \"generation_num_beams\": 2"},
};

/* Over the tensors whose names start with `prefix`. */
static double tensors_difference(const char *folder, const char *other_folder, const char *prefix) {
    Error error;
    g_autoptr(Weights) a = weights_open(folder, &error);
    g_autoptr(Weights) b = weights_open(other_folder, &error);
    g_autoptr(Pretrained) model = pretrained_open(folder, NULL, &error);
    assert_ok(a && b && model, error);
    double largest = -1;
    for (size_t i = 0; i < model->layout->parameters->len; i++) {
        const TensorShape *tensor = weights_find(a, layout_parameter(model->layout, i)->shape.name);
        if (!g_str_has_prefix(tensor->name, prefix))
            continue;
        size_t count = tensor_shape_size(tensor);
        g_autofree float *values = g_new(float, 2 * count);
        assert_ok(weights_read(a, tensor->name, values, count, &error) &&
                      weights_read(b, tensor->name, values + count, count, &error),
                  error);
        largest = fmax(largest, largest_difference(values, values + count, count));
    }
    ck_assert_msg(largest >= 0, "no tensor starts with %s", prefix);
    return largest;
}

static double weights_difference(const char *dir, const char *other_dir) {
    return tensors_difference(test_format("%s/model", dir), test_format("%s/model", other_dir), "");
}

static void assert_same_within_rounding(Attempt attempt, Attempt other) {
    Outcome a = attempt_ok(attempt), b = attempt_ok(other);
    ck_assert_int_eq(report_count(&a), 3);
    ck_assert_int_ne(json_int(a.facts, "micro_batch", 0), json_int(b.facts, "micro_batch", 0));
    for (int i = 0; i < 3; i++) {
        ck_assert_double_eq_tol(metric_at(&a, i, "loss"), metric_at(&b, i, "loss"), 1e-5);
        ck_assert_double_eq_tol(metric_at(&a, i, "eval_loss"), metric_at(&b, i, "eval_loss"), 1e-5);
    }
    ck_assert_double_lt(weights_difference(attempt.dir, other.dir), 1e-5);
}

/* With a smaller epsilon, Adam turns the rounding of a gradient that should be 0 into a full step.
 */
#define STEADY_ADAM "\"adam_epsilon\": 1e-4"

START_TEST(accumulation_with_a_short_last_batch_equals_the_large_batch) {
    prepare_tiny(variety[_i][0], test_format("%s, \"dropout\": 0, " STEADY_ADAM, variety[_i][1]));
    assert_same_within_rounding(
        (Attempt){"small", "\"per_device_train_batch_size\": 2, \"gradient_accumulation_steps\": 4",
                  "FTHPO_MICRO_BATCH=2"},
        (Attempt){"large", "\"per_device_train_batch_size\": 8"});
}
END_TEST

START_TEST(micro_batches_get_the_whole_batchs_dropout) {
    prepare_tiny(variety[_i][0], test_format("%s, " STEADY_ADAM, variety[_i][1]));
    assert_same_within_rounding((Attempt){"parts", .prefix = "FTHPO_MICRO_BATCH=3"},
                                (Attempt){"whole"});
    attempt_ok((Attempt){"without", "\"dropout\": 0"});
    ck_assert_double_gt(weights_difference("whole", "without"), 1e-3);
}
END_TEST

START_TEST(t5s_last_layer_takes_the_same_step_above_frozen_ones) {
    const char *const frozen[] = {"shared", "encoder", "decoder.block.0"};
    const char *last = "decoder.block.1", *start = reference_path("t5");
    prepare_tiny("t5", TEXTS
                 ", \"frozen_layers\": 3, \"max_steps\": 1, \"max_grad_norm\": 0, " STEADY_ADAM);
    attempt_ok((Attempt){"top"});
    attempt_ok((Attempt){"all", "\"frozen_layers\": 0"});
    ck_assert_double_lt(tensors_difference("top/model", "all/model", last), 1e-6);
    ck_assert_double_gt(tensors_difference("top/model", start, last), 1e-3);
    for (size_t i = 0; i < G_N_ELEMENTS(frozen); i++)
        ck_assert_double_eq(tensors_difference("top/model", start, frozen[i]), 0);
}
END_TEST

static size_t little_memory(G_GNUC_UNUSED Kernels *kernels) {
    return 80 << 10;
}

START_TEST(a_batch_that_does_not_fit_is_split_unless_its_size_is_fixed) {
    Error error;
    g_auto(Trial) trial = {0};
    g_auto(Learner) learner = {0};
    g_auto(Evaluation) evaluation = {{0}};
    prepare_tiny("bert", PAIRS ", \"per_device_train_batch_size\": 14");
    assert_ok(trial_open(&trial, "search", NULL, NULL, &error) &&
                  learner_open(&learner, &trial, 0, &error),
              error);
    trial.kernels->available_bytes = little_memory;
    assert_ok(evaluate(&trial, &trial.dataset->validation, &evaluation, &error), error);
    ck_assert(!learner_fit_memory(&learner, 14, &error));
    ck_assert_int_eq(error.kind, ERROR_MEMORY);
    assert_ok(learner_fit_memory(&learner, 0, &error) && learner_step(&learner, &error), error);
    ck_assert_int_lt(learner.micro_batch, 14);
}
END_TEST

START_TEST(a_seed_repeats_bit_for_bit_and_another_differs) {
    prepare_tiny("bert", PAIRS);
    Outcome first = attempt_ok((Attempt){"first", .prefix = "FTHPO_THREADS=2"});
    Outcome again = attempt_ok((Attempt){"again", .prefix = "FTHPO_THREADS=2"});
    attempt_ok((Attempt){"other", .prefix = "FTHPO_THREADS=2 FTHPO_SEED=7"});
    ck_assert_str_eq(json_text(first.reports), json_text(again.reports));
    ck_assert(same_weights("first", "again"));
    ck_assert(!same_weights("first", "other"));
    ck_assert_int_eq(json_int(first.facts, "threads", 0), 2);
    ck_assert_str_eq(json_string(first.facts, "precision", ""), "fp32");
}
END_TEST

static void train_on(const char *dir, const char *file, const char *rows, const char *members) {
    write_text(file, rows);
    prepare_settings(parse_json(test_format("{%s}", members)), reference_path("bert"), file);
    Outcome outcome = attempt_ok((Attempt){dir});
    ck_assert(isfinite(metric_at(&outcome, 2, "eval_roc_auc")));
}

START_TEST(every_multi_label_form_trains_the_same_weights) {
    const char *const forms[][3] = {
        {"ids.csv", "text,label\na,\"0,2\"\nb,1\nc,\nd,0\ne,2\n",
         "\"label_names\": [\"joy\", \"love\", \"rage\"]"},
        {"python.csv",
         "text,label\na,\"['rage', 'joy']\"\nb,['love']\nc,[]\nd,['joy']\ne,['rage']\n", ""},
        {"lists.jsonl",
         "{\"text\": \"a\", \"label\": [\"joy\", \"rage\"]}\n"
         "{\"text\": \"b\", \"label\": [\"love\"]}\n{\"text\": \"c\", \"label\": []}\n"
         "{\"text\": \"d\", \"label\": [\"joy\"]}\n{\"text\": \"e\", \"label\": [\"rage\"]}\n",
         ""}};
    train_on("columns", "columns.csv",
             "text,joy,love,rage\na,1,0,1\nb,0,1,0\nc,0,0,0\nd,1,0,0\ne,0,0,1\n",
             "\"label\": [\"joy\", \"love\", \"rage\"]");
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        const char *dir = test_format("form%zu", i);
        train_on(dir, forms[i][0], forms[i][1], forms[i][2]);
        ck_assert_msg(same_weights("columns", dir), "%s trains other weights", forms[i][0]);
    }
    train_on("other", "other.csv", "text,label\na,\"0,2\"\nb,1\nc,1\nd,0\ne,2\n", forms[0][2]);
    ck_assert(!same_weights("columns", "other"));
}
END_TEST

static void assert_head_bias(const char *dir, const double *odds) {
    Error error;
    float bias[3];
    g_autoptr(Weights) weights = weights_open(test_format("%s/model", dir), &error);
    assert_ok(weights && weights_read(weights, "classifier.bias", bias, 3, &error), error);
    for (int i = 0; i < 3; i++)
        ck_assert_double_eq_tol(exp((double)bias[i]), odds[i], 1e-5);
}

START_TEST(only_a_new_multi_label_head_starts_at_the_labels_odds) {
    const double odds[] = {4.5 / 0.5, 1.5 / 3.5, 0.5 / 4.5};
    const Json *settings =
        parse_json("{\"label\": [\"all\", \"one\", \"none\"], \"learning_rate\": 1e-12}");
    write_text("first.csv", "text,all,one,none\na,1,1,0\nb,1,0,0\nc,1,0,0\nd,1,0,0\n");
    write_text("second.csv", "text,all,one,none\na,0,1,1\nb,1,0,0\n");
    prepare_settings(settings, reference_path("bert"), "first.csv");
    attempt_ok((Attempt){"new"});
    assert_head_bias("new", odds);
    prepare_settings(settings, scratch_path("new/model"), "second.csv");
    attempt_ok((Attempt){"kept"});
    assert_head_bias("kept", odds);
}
END_TEST

/* Every step of 12 is evaluated, so a pause can fall inside an epoch. */
static Outcome attempt_from(const char *dir, double epoch, const char *verdicts) {
    return attempt_ok((Attempt){
        dir, NULL, test_format("FTHPO_EVALUATIONS=12 FTHPO_FROM_EPOCH=%g", epoch), verdicts});
}

static int64_t first_step(const Outcome *outcome) {
    return json_int(json_first(outcome->progress), "step", -1);
}

START_TEST(a_paused_trial_resumes_with_the_same_bits) {
    prepare_tiny(variety[_i][0], variety[_i][1]);
    Outcome unbroken = attempt_from("unbroken", 0, "ccccccccccc");
    Outcome paused = attempt_from("paused", 0, "p");
    ck_assert_double_eq(paused.checkpoint_epoch, 0.25);
    paused = attempt_from("paused", 0.25, "cccp");
    ck_assert_double_eq(paused.checkpoint_epoch, 1.25);
    Outcome resumed = attempt_from("paused", 1.25, "cccccc");
    ck_assert_int_eq(first_step(&resumed), 5);
    ck_assert_int_eq(report_count(&resumed), 7);
    for (int i = 0; i < 7; i++)
        ck_assert_str_eq(json_text(report_at(&resumed, i)), json_text(report_at(&unbroken, i + 5)));
    ck_assert(same_weights("unbroken", "paused"));
}
END_TEST

START_TEST(the_cuda_code_resumes_in_bf16_on_its_stand_in) {
    if (!use_cuda_stand_in())
        return;
    prepare_tiny(variety[_i][0],
                 test_format("%s, \"bf16\": true, \"max_steps\": 2, \"max_eval_samples\": 3",
                             variety[_i][1]));
    Outcome unbroken = attempt_from("unbroken", 0, "c");
    attempt_from("paused", 0, "p");
    Outcome resumed = attempt_from("paused", 0.25, NULL);
    ck_assert_str_eq(json_string(resumed.facts, "precision", ""), "bf16");
    ck_assert_int_eq(first_step(&resumed), 1);
    ck_assert_str_eq(json_text(report_at(&resumed, 0)), json_text(report_at(&unbroken, 1)));
    ck_assert(same_weights("unbroken", "paused"));
}
END_TEST

START_TEST(a_cpu_with_bf16_stays_near_fp32_and_resumes_with_the_same_bits) {
    g_autoptr(Kernels) cpu = kernels_open_cpu(&(KernelsOptions){.bf16 = true}, &(KernelsError){0});
    if (cpu->precision != PRECISION_BF16) {
        test_skip("this CPU has no bf16; scripts/check-avx512 emulates one that has");
        return;
    }
    const char *bf16 = "\"bf16\": true", *threads = test_format("FTHPO_THREADS=%d", 1 + _i % 2);
    prepare_tiny(variety[_i][0], test_format("%s, \"num_train_epochs\": 2", variety[_i][1]));
    Outcome exact = attempt_ok((Attempt){"exact", NULL, threads});
    Outcome unbroken = attempt_ok((Attempt){"unbroken", bf16, threads});
    attempt_ok((Attempt){"paused", bf16, threads, "p"});
    Outcome resumed =
        attempt_ok((Attempt){"paused", bf16, test_format("%s FTHPO_FROM_EPOCH=1", threads)});
    ck_assert_str_eq(json_string(resumed.facts, "precision", ""), "bf16");
    ck_assert_int_eq(first_step(&resumed), 4);
    ck_assert_str_eq(json_text(report_at(&resumed, 0)), json_text(report_at(&unbroken, 1)));
    ck_assert(same_weights("unbroken", "paused"));
    double loss = metric_at(&exact, 1, "eval_loss");
    ck_assert_double_eq_tol(metric_at(&unbroken, 1, "eval_loss"), loss, 0.05 * loss);
}
END_TEST

START_TEST(a_kill_while_saving_leaves_the_earlier_checkpoint) {
    prepare_tiny("bert", PAIRS);
    attempt_ok((Attempt){"unbroken"});
    attempt_ok((Attempt){"killed", .verdicts = "p"});
    Outcome killed =
        attempt_run((Attempt){"killed", NULL, "FTHPO_FROM_EPOCH=1 prlimit --fsize=9000", "p"});
    ck_assert_int_eq(killed.status, 128 + SIGXFSZ);
    ck_assert_double_eq(killed.checkpoint_epoch, 0);
    Outcome resumed = attempt_ok((Attempt){"killed", NULL, "FTHPO_FROM_EPOCH=1", "w"});
    ck_assert_int_eq(first_step(&resumed), 4);
    ck_assert_double_eq(resumed.checkpoint_epoch, 2);
    ck_assert(same_weights("unbroken", "killed"));
}
END_TEST

START_TEST(without_its_checkpoint_a_trial_trains_again_and_reports_only_what_is_new) {
    const char *const mishaps[] = {"rm -r lost/checkpoint", "truncate -s 99 lost/checkpoint/*.bin",
                                   "true the checkpoint is one epoch too late"};
    prepare_tiny("bert", PAIRS);
    attempt_ok((Attempt){"unbroken"});
    attempt_ok((Attempt){"lost", .verdicts = _i < 2 ? "p" : "cp"});
    run_ok("%s", mishaps[_i]);
    Outcome again = attempt_ok((Attempt){"lost", .prefix = "FTHPO_FROM_EPOCH=1"});
    ck_assert_int_eq(first_step(&again), 0);
    ck_assert_double_eq(json_number(report_at(&again, 0), "epoch", 0), 2);
    ck_assert(same_weights("unbroken", "lost"));
}
END_TEST

START_TEST(the_model_holds_the_best_epoch_or_the_last) {
    prepare_tiny("bert", PAIRS);
    attempt_ok((Attempt){"two", .verdicts = "cS"});
    attempt_ok((Attempt){"three", .verdicts = "ccC"});
    attempt_ok((Attempt){"best", .verdicts = "CCc"});
    attempt_ok((Attempt){"last", NULL, "FTHPO_OVER=last", "CCC"});
    ck_assert(same_weights("best", "two"));
    ck_assert(same_weights("last", "three"));
    ck_assert(!same_weights("two", "three"));
    attempt_ok((Attempt){"loser", .verdicts = "cs"});
    ck_assert_str_eq(run_ok("ls loser"), "");
    ck_assert_str_eq(run_ok("ls best"), "model\n");
}
END_TEST

START_TEST(score_gives_the_saved_models_validation_metrics) {
    prepare_tiny(variety[_i][0], variety[_i][1]);
    Outcome trained = attempt_ok((Attempt){"trial"});
    const Json *test = score_on_cpu("trial");
    ck_assert_int_gt(cJSON_GetArraySize(test), 2);
    JSON_EACH (metric, test) {
        ck_assert_double_eq(metric->valuedouble, metric_at(&trained, 2, metric->string));
    }
    ck_assert_str_eq(run_ok("wc -l < trial/model/predictions.jsonl"), "14\n");
}
END_TEST

START_TEST(evaluations_are_spread_over_a_fractional_run) {
    prepare_tiny("bert", PAIRS ", \"num_train_epochs\": 1.4");
    Outcome each_epoch = attempt_ok((Attempt){"a"});
    Outcome spread = attempt_ok((Attempt){"b", .prefix = "FTHPO_EVALUATIONS=3"});
    ck_assert_int_eq(report_count(&each_epoch), 2);
    ck_assert_int_eq(report_count(&spread), 3);
    for (int i = 0; i < 3; i++) {
        ck_assert_double_eq(json_number(report_at(&spread, i), "epoch", 0), 0.5 * (i + 1));
        ck_assert_double_eq(json_number(report_at(&spread, i), "epochs", 0), 1.5);
        ck_assert_int_eq(json_bool(report_at(&spread, i), "resumable", false), i < 2);
    }
    ck_assert_int_eq(json_int(json_first(spread.progress), "steps", 0), 6);
    ck_assert(same_weights("a", "b"));
}
END_TEST

START_TEST(patience_ends_a_trial_that_no_longer_improves_across_a_pause) {
    prepare_tiny("bert",
                 PAIRS ", \"num_train_epochs\": 9, \"patience\": 3, \"learning_rate\": 1e-12");
    attempt_ok((Attempt){"trial", .verdicts = "cp"});
    Outcome resumed = attempt_ok((Attempt){"trial", .prefix = "FTHPO_FROM_EPOCH=2"});
    ck_assert_int_eq(report_count(&resumed), 2);
    ck_assert(!json_bool(report_at(&resumed, 1), "resumable", true));
}
END_TEST

START_TEST(patience_follows_the_direction) {
    prepare_tiny(
        "roberta",
        "\"text\": \"text\", \"label\": \"score\", \"num_train_epochs\": 4, \"patience\": 1, "
        "\"dropout\": 0, \"learning_rate\": 0.001, \"per_device_train_batch_size\": 14");
    Outcome up =
        attempt_ok((Attempt){"up", .prefix = "FTHPO_OBJECTIVE=eval_loss FTHPO_DIRECTION=maximize"});
    Outcome down = attempt_ok(
        (Attempt){"down", .prefix = "FTHPO_OBJECTIVE=eval_loss FTHPO_DIRECTION=minimize"});
    ck_assert_int_eq(report_count(&up), 2);
    ck_assert_int_eq(report_count(&down), 4);
}
END_TEST

START_TEST(a_loss_that_is_not_finite_ends_as_diverged) {
    prepare_tiny("bert", PAIRS ", \"num_train_epochs\": 50");
    Outcome outcome =
        attempt_run((Attempt){"trial", "\"learning_rate\": 10, \"weight_decay\": 10"});
    ck_assert_str_eq(json_string(outcome.failure, "kind", ""), "diverged");
    ck_assert_int_lt(report_count(&outcome), 50);
}
END_TEST

START_TEST(a_crash_is_sent_with_a_backtrace) {
    prepare_tiny("bert", PAIRS);
    Outcome outcome = attempt_run((Attempt){"trial", .verdicts = "X"});
    ck_assert_int_eq(outcome.status, 128 + SIGSEGV);
    ck_assert_str_eq(json_string(outcome.failure, "kind", ""), "crash");
    assert_contains(json_string(outcome.failure, "message", ""), "Segmentation fault");
    assert_contains(json_string(outcome.failure, "traceback", ""), "train_trial");
}
END_TEST

START_TEST(a_fine_tuned_t5_ends_its_outputs) {
    prepare_tiny("t5", TEXTS ", \"dropout\": 0, \"max_steps\": 150, \"generation_max_length\": 30, "
                             "\"per_device_train_batch_size\": 14");
    Outcome outcome = attempt_ok((Attempt){"trial", .prefix = "FTHPO_EVALUATIONS=1"});
    ck_assert_double_eq(metric_at(&outcome, 0, "eval_exact_match"), 1);
}
END_TEST

START_TEST(a_loss_does_not_depend_on_the_rows_beside_it) {
    prepare_tiny("t5", TEXTS ", \"max_steps\": 1");
    Outcome alone = attempt_ok((Attempt){"alone", "\"per_device_eval_batch_size\": 1"});
    Outcome packed = attempt_ok((Attempt){"packed"});
    ck_assert_double_eq_tol(metric_at(&alone, 0, "eval_loss"), metric_at(&packed, 0, "eval_loss"),
                            1e-5);
    run_ok("cmp alone/model/predictions.jsonl packed/model/predictions.jsonl");
}
END_TEST

START_TEST(a_model_from_scratch_learns) {
    prepare_settings(parse_json("{" PAIRS ", \"learning_rate\": 0.002, \"num_train_epochs\": 20}"),
                     "scratch", reference_path("rows.jsonl"));
    Outcome outcome = attempt_ok((Attempt){"trial", .prefix = "FTHPO_EVALUATIONS=1"});
    ck_assert_double_eq(metric_at(&outcome, 0, "eval_accuracy"), 1);
    assert_lacks(read_text("trial/model/config.json"), "scratch");
}
END_TEST

Suite *test_suite(void) {
    const int kinds = G_N_ELEMENTS(variety);
    Suite *suite = suite_create("trainer");
    TCase *steps = test_case(suite, "steps");
    tcase_add_loop_test(steps, accumulation_with_a_short_last_batch_equals_the_large_batch, 0,
                        kinds);
    tcase_add_loop_test(steps, micro_batches_get_the_whole_batchs_dropout, 0, kinds);
    tcase_add_test(steps, t5s_last_layer_takes_the_same_step_above_frozen_ones);
    tcase_add_test(steps, a_batch_that_does_not_fit_is_split_unless_its_size_is_fixed);
    tcase_add_test(steps, a_seed_repeats_bit_for_bit_and_another_differs);
    tcase_add_test(steps, every_multi_label_form_trains_the_same_weights);
    tcase_add_test(steps, only_a_new_multi_label_head_starts_at_the_labels_odds);
    tcase_add_test(steps, evaluations_are_spread_over_a_fractional_run);
    tcase_add_test(steps, a_fine_tuned_t5_ends_its_outputs);
    tcase_add_test(steps, a_loss_does_not_depend_on_the_rows_beside_it);
    tcase_add_test(steps, a_model_from_scratch_learns);
    TCase *files = test_case(suite, "files");
    tcase_add_loop_test(files, a_paused_trial_resumes_with_the_same_bits, 0, kinds);
    tcase_add_loop_test(files, the_cuda_code_resumes_in_bf16_on_its_stand_in, 0, kinds);
    tcase_add_test(files, a_kill_while_saving_leaves_the_earlier_checkpoint);
    tcase_add_loop_test(
        files, without_its_checkpoint_a_trial_trains_again_and_reports_only_what_is_new, 0, 3);
    tcase_add_test(files, the_model_holds_the_best_epoch_or_the_last);
    tcase_add_loop_test(files, score_gives_the_saved_models_validation_metrics, 0, kinds);
    tcase_add_loop_test(test_case(suite, "bf16"),
                        a_cpu_with_bf16_stays_near_fp32_and_resumes_with_the_same_bits, 0, kinds);
    TCase *ends = test_case(suite, "ends");
    tcase_add_test(ends, patience_ends_a_trial_that_no_longer_improves_across_a_pause);
    tcase_add_test(ends, patience_follows_the_direction);
    tcase_add_test(ends, a_loss_that_is_not_finite_ends_as_diverged);
    tcase_add_test(ends, a_crash_is_sent_with_a_backtrace);
    return suite;
}
