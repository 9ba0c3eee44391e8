/* The examples as they ship, with a tiny model in a folder that has the real one's name. */
#include "tests/hook/searches.h"

static void copy_examples(void) {
    run_ok("cp -r '%s' . && cd examples/quickstart && sed -i '66,$d' train.csv && "
           "head -n 17 train.csv >validation.csv",
           source_path("examples"));
}

static void lay_model(const char *folder) {
    run_ok("mkdir -p %s && cp '%s'/* %s", folder, source_path("tests/reference/models/bert"),
           folder);
}

/* The checkpoint has none of this configuration's weights, so all start at random. */
static void lay_random_model(const char *folder, const char *config) {
    lay_model(folder);
    write_text(test_format("%s/config.json", folder), config);
}

static const char ENCODER[] = "sentence-transformers/all-MiniLM-L6-v2";

START_TEST(the_trainer_example_ranks_its_trials) {
    if (!use_python("python"))
        return;
    copy_examples();
    lay_model(test_format("examples/trainer/%s", ENCODER));
    run_spec_file("examples/trainer/search.yaml --set trials=1", 0);
    ck_assert_str_eq(trial_epochs(1), "1 2 3");
    run_ok("ls '%s'/model.safetensors", text_at(trial_json(1), "model_dir"));
}
END_TEST

START_TEST(two_ranks_make_one_record_of_each_evaluation) {
    if (!use_python("python"))
        return;
    copy_examples();
    lay_model(test_format("examples/two-ranks/%s", ENCODER));
    run_spec_file("examples/two-ranks/search.yaml --set trials=1", 0);
    const char *dir = text_at(trial_json(1), "dir");
    ck_assert_str_eq(trial_epochs(1), "1 2");
    /* The daemon would merge repeats, so count what the runner was told. */
    ck_assert_str_eq(run_ok("grep -c eval_accuracy '%s'/spool-1", dir), "2\n");
    run_ok("ls '%s'/model/model.safetensors", dir);
}
END_TEST

static const char *const LAUNCHERS[] = {
    "torchrun --nproc_per_node 2 --master_port 29500",
    "accelerate launch --multi_gpu --num_processes 2",
};

START_TEST(the_first_failing_rank_is_blamed) {
    if (!use_python("python"))
        return;
    run_spec(test_format("command: %s failing_rank.py\nobjective: loss\n"
                         "space: {rate: {choice: [1]}}\n",
                         LAUNCHERS[_i]),
             1);
    const Json *failure = json_get(trial_json(1), "failure");
    ck_assert_str_eq(text_at(failure, "message"), "ValueError: this shard is empty");
    assert_contains(text_at(failure, "traceback"), "failing_rank.py");
    assert_contains(trial_log(1), "port:");
    assert_lacks(trial_log(1), "29500");
}
END_TEST

START_TEST(the_lora_example_keeps_its_adapter) {
    if (!use_python("python"))
        return;
    copy_examples();
    const char *model = "examples/lora/distilbert/distilgpt2";
    lay_random_model(model, "{\"model_type\": \"gpt2\", \"architectures\": [\"GPT2LMHeadModel\"], "
                            "\"vocab_size\": 25, \"n_embd\": 8, \"n_layer\": 1, \"n_head\": 2}");
    run_ok("sed -i 's/\"sep_token\"/\"eos_token\": \"[SEP]\", &/' %s/tokenizer_config.json", model);
    run_spec_file("examples/lora/search.yaml --set trials=1", 0);
    ck_assert_str_eq(trial_epochs(1), "0.25 0.5 0.75 1");
    run_ok("cd '%s' && ls adapter_model.safetensors tokenizer.json",
           text_at(trial_json(1), "model_dir"));
}
END_TEST

START_TEST(the_awk_example_finds_a_good_fit) {
    copy_examples();
    run_spec_file("examples/awk/search.yaml --set parallel=1", 0);
    /* A hundredth of the error that each trial starts with. */
    ck_assert_double_lt(number_at(search_json(), "best.objective"), 0.1);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("examples");
    tcase_add_test(test_case(suite, "trainer"), the_trainer_example_ranks_its_trials);
    tcase_add_test(test_case(suite, "ranks"), two_ranks_make_one_record_of_each_evaluation);
    tcase_add_loop_test(test_case(suite, "launchers"), the_first_failing_rank_is_blamed, 0,
                        G_N_ELEMENTS(LAUNCHERS));
    tcase_add_test(test_case(suite, "lora"), the_lora_example_keeps_its_adapter);
    tcase_add_test(test_case(suite, "awk"), the_awk_example_finds_a_good_fit);
    return suite;
}
