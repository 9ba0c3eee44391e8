#include "tests/data/fixture.h"

#include <math.h>

#include "trial-runner/finetune/tokenizers/tokenizer.h"

#define TWO_ROWS "text,other,label\none one two two three three,two,pos\nthree,one,neg\n"
#define GENERATE "'model': 'local/t5', 'target': 'label'"

static const char *ids_text(const int32_t *ids, int count) {
    const char *text = "";
    for (int i = 0; i < count; i++)
        text = test_format("%s%s%d", text, i ? " " : "", ids[i]);
    return text;
}

START_TEST(the_rows_outlive_a_change_to_the_file) {
    prepare_file("a.csv", TWO_ROWS, NULL);
    write_text("a.csv", "text,label\nchanged,x\n");
    Dataset *dataset = open_trial("");
    ck_assert_str_eq(rows_text(dataset, &dataset->validation),
                     "one one two two three three=pos|three=neg");
}
END_TEST

START_TEST(every_thread_count_gives_the_tokenizers_ids) {
    run_ok("(echo text,label; seq 40000 | awk '{print \"word\" $1 %% 37, $1 \",\" $1 %% 2}') > "
           "train.csv");
    g_setenv("FTHPO_THREADS", _i ? "4" : "1", true);
    Dataset *dataset = prepare("'validation': 'train.csv'").dataset;
    Error error;
    g_autoptr(Tokenizer) tokenizer = tokenizer_load(dataset->model_folder, &error);
    assert_ok(tokenizer, error);
    g_autoptr(TokenEncoder) encoder = token_encoder_new(tokenizer);
    ck_assert_uint_eq(dataset->train.rows, 40000);
    for (int row = 0; row < 40000; row++) {
        g_autofree char *text = g_strdup_printf("word%d %d", (row + 1) % 37, row + 1);
        g_autoptr(GArray) expected = g_array_new(false, false, sizeof(int32_t));
        token_encode(encoder, text, strlen(text), expected);
        int32_t ids[32];
        int length = split_input(&dataset->train, row, ids, NULL);
        if (length != (int)expected->len + 2 ||
            length != split_input_length(&dataset->train, row) ||
            memcmp(ids + 1, expected->data, expected->len * sizeof *ids) != 0)
            ck_abort_msg("row %d has other ids", row);
    }
}
END_TEST

START_TEST(each_trial_gets_its_own_columns_and_length) {
    write_text("train.csv", TWO_ROWS);
    Prepared prepared =
        try_prepare("'validation': 'train.csv'",
                    "'space': {'text': ['other', ['text', 'other']], 'max_length': [6, 64]}");
    ck_assert_str_eq(prepared.error.message, "");
    assert_contains(prepared.summary, "max_length 6 cuts 1 (50.0%)");
    Dataset *single = open_trial("'text': 'other', 'max_length': 6");
    ck_assert_str_eq(rows_text(single, &single->train), "two=pos|one=neg");
    int32_t ids[7], types[7];
    Dataset *pair = open_trial("'text': ['text', 'other'], 'max_length': 7");
    ck_assert_int_eq(split_input_length(&pair->train, 0), 7);
    ck_assert_str_eq(ids_text(types, split_input(&pair->train, 0, ids, types)), "0 0 0 0 0 1 1");
}
END_TEST

START_TEST(settings_that_the_model_cannot_meet_are_refused) {
    assert_contains(refusal_of_file("a.csv", TWO_ROWS, "'max_length': 60000"),
                    "finetune.max_length: `max_length` is 60000, but scratch takes at most");
    assert_contains(refusal_of_file("a.csv", TWO_ROWS, "'frozen_layers': 99"), "has only");
    assert_contains(refusal_of_file("a.csv", TWO_ROWS, "'target': 'label'"), "use a T5 model");
    cache_t5();
    assert_contains(refusal_of_file("a.csv", TWO_ROWS, "'model': 'local/t5'"), "use an encoder");
    assert_contains(prepare_file("a.csv", TWO_ROWS, "'generation_num_beams': 4").warnings,
                    "`generation_num_beams` has no effect on classification");
}
END_TEST

START_TEST(t5s_decoder_layers_can_be_frozen_but_for_the_last) {
    cache_t5();
    write_text("hub/config.json", "{\"model_type\": \"t5\", \"num_layers\": 2}");
    run_ok("mv hub/config.json hub/models--local--t5/snapshots/*/");
    prepare_file("a.csv", TWO_ROWS, GENERATE ", 'frozen_layers': 3");
    assert_contains(refusal_of_file("a.csv", TWO_ROWS, GENERATE ", 'frozen_layers': 4"),
                    "has only 3 layers to freeze");
}
END_TEST

START_TEST(a_setting_that_another_always_overrules_is_warned_of) {
    /* The setting, then what overrules it in every trial, and in some only. */
    const char *const cases[][3] = {
        {"num_train_epochs", "'max_steps': [5, 9]", "'max_steps': [-1, 9]"},
        {"warmup_ratio", "'warmup_steps': [5]", "'warmup_steps': [0, 5]"},
        {"warmup_ratio", "'lr_scheduler_type': ['constant']", ""},
        {"warmup_steps", "'lr_scheduler_type': ['constant']",
         "'lr_scheduler_type': ['constant', 'cosine']"},
        {"length_penalty", "", "'generation_num_beams': [1, 4]"}};
    cache_t5();
    write_text("train.csv", TWO_ROWS);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *block =
            test_format(GENERATE ", 'validation': 'train.csv', '%s': 0.5", cases[i][0]);
        Prepared always = try_prepare(block, test_format("'space': {%s}", cases[i][1]));
        assert_contains(always.warnings, test_format("`%s` has no effect while", cases[i][0]));
        Prepared sometimes = try_prepare(block, test_format("'space': {%s}", cases[i][2]));
        ck_assert_str_eq(sometimes.error.message, "");
        assert_lacks(sometimes.warnings, "unused_setting");
    }
    assert_contains(prepare_file("a.csv", TWO_ROWS, "'validation_share': 0.5").warnings,
                    "`validation_share` has no effect while `validation` is set");
}
END_TEST

START_TEST(a_search_over_what_is_scored_is_warned_of) {
    write_text("train.csv", TWO_ROWS);
    Prepared prepared =
        try_prepare("'validation': 'train.csv'", "'space': {'label': ['label', 'other']}");
    assert_contains(prepared.warnings, "uneven_scoring: searching `label`");
}
END_TEST

START_TEST(too_many_variants_are_refused) {
    const char *five = "['a', 'b', 'c', 'd', 'e']";
    Prepared prepared = try_prepare(
        "", test_format("'space': {'model': %s, 'text': %s, 'prefix': %s}", five, five, five));
    assert_contains(prepared.error.message, "more than 64 combinations");
}
END_TEST

START_TEST(the_objective_is_one_that_the_task_reports) {
    write_text("train.csv", TWO_ROWS);
    const char *settings = "'validation': 'train.csv', 'test': 'train.csv'";
    Prepared usual = prepare(settings);
    ck_assert_str_eq(json_string(usual.facts, "objective", ""), "eval_accuracy");
    ck_assert(json_bool(usual.facts, "has_test", false) && usual.dataset->test.rows == 2);
    ck_assert_str_eq(try_prepare(settings, "'objective': 'eval_f1'").dataset->objective, "eval_f1");
    Error error = try_prepare(settings, "'objective': 'accuracy'").error;
    ck_assert_str_eq(error.field, "objective");
    assert_contains(error.message, "the nearest is `eval_accuracy`");
    assert_contains(error.message, "eval_f1_weighted");
}
END_TEST

static const char *written(const Dataset *dataset, const Predictions *predictions) {
    Error error;
    assert_ok(predictions_write(dataset, &dataset->validation, predictions, ".", &error), error);
    return g_strdelimit((char *)read_text("predictions.jsonl"), "\"", '\'');
}

static double scored(const Dataset *dataset, const Predictions *predictions, const char *metric) {
    g_autoptr(Json) metrics = predictions_score(dataset, &dataset->validation, predictions);
    return json_number(metrics, metric, -1);
}

START_TEST(predictions_are_scored_and_written_with_their_rows) {
    Dataset *classes = prepare_file("a.csv", "text,label\n\na,pos\nb,neg\n", NULL).dataset;
    Predictions both_pos = {0.25, (float[]){0, logf(3), -1, 1}};
    ck_assert_double_eq(scored(classes, &both_pos, "eval_accuracy"), 0.5);
    ck_assert_double_eq(scored(classes, &both_pos, "eval_loss"), 0.25);
    assert_contains(written(classes, &both_pos),
                    "{'line':3,'text':'a','label':'pos','prediction':'pos','probability':0.75}\n");
    Dataset *labels = prepare_file("a.csv", "text,label\na,['x']\nb,['y']\n", NULL).dataset;
    ck_assert_double_eq(scored(labels, &both_pos, "eval_f1_micro"), 0.5);
    assert_contains(written(labels, &both_pos),
                    "'label':['x'],'prediction':['y'],'probability':[0.75]");
    Dataset *scores = prepare_file("a.csv", "text,label\na,0.5\nb,2\n", NULL).dataset;
    Predictions near = {0, (float[]){0.1F, 2}};
    ck_assert_double_eq_tol(scored(scores, &near, "eval_mae"), 0.2, 1e-6);
    assert_contains(written(scores, &near), "'label':0.5,'prediction':0.1}");
}
END_TEST

START_TEST(equal_inputs_are_one_generation_with_several_references) {
    cache_t5();
    Dataset *dataset = prepare_file("a.csv", "text,label\none,two\ntwo,one\none,three two one\n",
                                    GENERATE ", 'prefix': 'say ', 'max_target_length': 4")
                           .dataset;
    int32_t ids[8];
    ck_assert_str_eq(ids_text(ids, split_input(&dataset->train, 0, ids, NULL)), "2 5 6 3");
    ck_assert_str_eq(ids_text(ids, split_target(&dataset->train, 2, ids)), "2 8 7 3");
    ck_assert_uint_eq(dataset->validation.input_count, 2);
    Predictions predictions = {.texts = (char *[]){"three two one", "wrong"}};
    ck_assert_double_eq(scored(dataset, &predictions, "eval_exact_match"), 0.5);
    assert_contains(
        written(dataset, &predictions),
        "{'line':4,'text':'one','target':'three two one','prediction':'three two one'}");
}
END_TEST

START_TEST(damaged_prepared_data_is_an_error) {
    prepare_file("a.csv", TWO_ROWS, NULL);
    run_ok("truncate -s -8 prepared/*/*/train.tokens");
    Error error;
    g_auto(FinetuneSettings) settings;
    const Json *block = json_get(parse_json(read_text("finetune.json")), "settings");
    assert_ok(finetune_settings_read(block, NULL, &settings, &error), error);
    ck_assert_ptr_null(dataset_open(".", &settings, &error));
    assert_contains(error.message, "submit the search again");
}
END_TEST

void add_prepare_tests(Suite *suite) {
    TCase *tests = test_case(suite, "prepare");
    tcase_add_test(tests, the_rows_outlive_a_change_to_the_file);
    tcase_add_loop_test(tests, every_thread_count_gives_the_tokenizers_ids, 0, 2);
    tcase_add_test(tests, each_trial_gets_its_own_columns_and_length);
    tcase_add_test(tests, settings_that_the_model_cannot_meet_are_refused);
    tcase_add_test(tests, t5s_decoder_layers_can_be_frozen_but_for_the_last);
    tcase_add_test(tests, a_setting_that_another_always_overrules_is_warned_of);
    tcase_add_test(tests, a_search_over_what_is_scored_is_warned_of);
    tcase_add_test(tests, too_many_variants_are_refused);
    tcase_add_test(tests, the_objective_is_one_that_the_task_reports);
    tcase_add_test(tests, predictions_are_scored_and_written_with_their_rows);
    tcase_add_test(tests, equal_inputs_are_one_generation_with_several_references);
    tcase_add_test(tests, damaged_prepared_data_is_an_error);
}
