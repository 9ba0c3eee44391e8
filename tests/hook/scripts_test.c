/* Scripts that were never meant for a search. */
#include "tests/hook/searches.h"

static void assert_ran_fresh_with_its_parameters(void) {
    assert_contains(trial_log(1), "steps: 6 smoothing: 0.25");
    ck_assert_str_eq(trial_epochs(1), "1 2 3");
    ck_assert_int_eq(cJSON_GetArraySize(json_get(trial_json(1), "evaluations")), 1);
    ck_assert_double_eq(number_at(trial_json(1), "objective"),
                        number_at(trial_json(1), "epochs.2.metrics.eval_loss"));
}

static void assert_kept_to_its_own_folder(const char *shown) {
    const char *model = text_at(trial_json(1), "model_dir");
    run_ok("cd '%s' && ls model.safetensors config.json tokenizer.json", model);
    run_ok("ls '%s'/../output/final_model/model.safetensors", model);
    ck_assert_str_eq(run_ok("find out final_model elsewhere -type f | sort"),
                     "elsewhere/labels.json\nfinal_model/config.json\nout/checkpoint-4/old\n");
    ck_assert_str_eq(read_text("final_model/config.json"), "mine\n");
    assert_contains(shown, "output/final_model");
    assert_contains(shown, "pushes to the Hugging Face Hub");
    ck_assert_int_eq(occurrences(json_text(search_json()), "push_disabled"), 1);
}

START_TEST(a_careless_script_makes_a_fair_and_harmless_trial) {
    if (!use_python("python"))
        return;
    run_ok("ln -s '%s' tokenizer", source_path("tests/reference/models/bert"));
    run_ok("mkdir -p out/checkpoint-4 final_model && touch out/checkpoint-4/old && "
           "echo mine >final_model/config.json");
    const char *shown = run_spec("command: python careless.py {{trainer}}\n"
                                 "objective: {metric: eval_loss, over: last}\n"
                                 "space:\n"
                                 "  per_device_train_batch_size: {choice: [16]}\n"
                                 "  label_smoothing_factor: {choice: [0.25]}\n"
                                 "  warmup_ratio: {choice: [0.5]}\n",
                                 0);
    assert_ran_fresh_with_its_parameters();
    assert_kept_to_its_own_folder(shown);
    assert_contains(run_ok("fthpo rerun s 1"), "The metrics match");
}
END_TEST

static const struct {
    const char *words, *kind, *message;
} REFUSALS[] = {
    {"own_optimizer {{trainer}}", "exception",
     "searching learning_rate has no effect: the script's optimizer has 0.5"},
    {"deaf {{args}}", "exception", "searching learning_rate has no effect: the Trainer has 5e-05"},
    {"own_search {{trainer}}", "exception", "hyperparameter_search()"},
    {"twice {{trainer}}", "exception", "trains a second time"},
    {"no_evaluation_set {{trainer}}", "no_metric", "needs an evaluation set"},
    {"broken_weights {{trainer}}", "diverged", "the training loss is no longer finite"},
};

START_TEST(an_unfair_script_is_refused) {
    if (!use_python("python"))
        return;
    run_spec(test_format("command: python refused.py %s\nobjective: eval_loss\n"
                         "space: {learning_rate: {choice: [0.01]}}\n",
                         REFUSALS[_i].words),
             1);
    const Json *failure = json_get(trial_json(1), "failure");
    ck_assert_str_eq(text_at(failure, "kind"), REFUSALS[_i].kind);
    assert_contains(text_at(failure, "message"), REFUSALS[_i].message);
    ck_assert_str_eq(trial_epochs(1), g_str_has_prefix(REFUSALS[_i].words, "twice") ? "1" : "");
    assert_lacks(trial_log(1), "the script went on");
}
END_TEST

START_TEST(lightning_reports_and_hydra_takes_overrides) {
    if (!use_python("python"))
        return;
    run_spec("command: python lit.py {{overrides}}\nobjective: val_loss\n"
             "space: {optimizer.rate: {choice: [0.2]}}\n",
             0);
    const Json *trial = trial_json(1);
    ck_assert_str_eq(trial_epochs(1), "1 2 3");
    ck_assert_double_lt(json_number(trial, "objective", 1), 0.01);
    ck_assert_int_eq(cJSON_GetArraySize(json_get(trial, "evaluations")), 1);
    run_ok("cd '%s' && ls model/model.ckpt output/hydra/.hydra output/checkpoints/*.ckpt",
           text_at(trial, "dir"));
    run_ok("test ! -e outputs -a ! -e checkpoints -a ! -e last.ckpt");
}
END_TEST

START_TEST(what_losers_saved_goes_with_their_weights) {
    run_spec("command: mkdir {{dir}}/output {{dir}}/model; echo fthpo:loss={{x}}\n"
             "objective: loss\nspace: {x: {uniform: [0, 1]}}\n",
             0);
    const char *winner = text_at(search_json(), "best.dir");
    ck_assert_str_eq(run_ok("ls -d \"$FTHPO_HOME\"/searches/s/trials/*/*/"),
                     test_format("%s/model/\n%s/output/\n", winner, winner));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("scripts");
    tcase_add_test(test_case(suite, "careless"), a_careless_script_makes_a_fair_and_harmless_trial);
    tcase_add_loop_test(test_case(suite, "refusals"), an_unfair_script_is_refused, 0,
                        G_N_ELEMENTS(REFUSALS));
    tcase_add_test(test_case(suite, "lightning"), lightning_reports_and_hydra_takes_overrides);
    tcase_add_test(test_case(suite, "disk"), what_losers_saved_goes_with_their_weights);
    return suite;
}
