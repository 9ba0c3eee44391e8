#include "tests/data/fixture.h"

#include "trial-runner/finetune/data/source_text.h"
#include "trial-runner/finetune/data/table.h"

#define STSB "'header': false, 'text': [1, 2], 'label': 3"

/* The counts are those published with each set. */
static const struct {
    const char *folder, *train, *validation, *settings;
    Task task;
    int outputs;
    size_t train_rows, validation_rows;
    const char *row;
} sets[] = {
    {"banking77", "train.csv", "test.csv", "'label': 'category'", TASK_CLASSIFICATION, 77, 10003,
     3080, "=reverted_card_payment?|"},
    {"esnli", "dev.csv", "test.csv", "'text': ['premise', 'hypothesis']", TASK_CLASSIFICATION, 3,
     9842, 3000, " . =entailment|"},
    {"goemotions", "train.tsv", "dev.tsv",
     "'header': false, 'text': 1, 'label': 2, 'label_names': 'labels.txt'", TASK_MULTI_LABEL, 28,
     43410, 5426, "avoid them!=approval&neutral|"},
    {"valueeval", "train.tsv", "validation.tsv",
     "'text': ['Conclusion', 'Premise'], 'label': ['Self-direction: thought', 'Face', "
     "'Universalism: objectivity']",
     TASK_MULTI_LABEL, 3, 5393, 1896, "|\"Bullet for Bullet\" is a right policy+"},
    {"pubmedqa", "pqal.jsonl", "pqal.jsonl",
     "'text': ['question', 'context'], 'label': 'final_decision'", TASK_CLASSIFICATION, 3, 1000,
     1000, "=maybe|"},
    {"e2e-nlg", "devset.csv", "testset_w_refs.csv",
     "'model': 'local/t5', 'text': 'mr', 'target': 'ref'", TASK_TEXT_TO_TEXT, 0, 4672, 4693, "£"},
    {"stsb", "stsb-en-train.csv", "stsb-en-dev.csv", STSB, TASK_REGRESSION, 1, 2999, 625, "=3.8|"},
    {"stsb", "stsb-de-dev.csv", "stsb-zh-dev.csv", STSB, TASK_REGRESSION, 1, 625, 625, "。=3.8|"},
};

START_TEST(public_sets_read_from_a_short_spec) {
    const char *folder = shared_data_path(sets[_i].folder);
    if (!folder)
        return;
    cache_t5();
    Prepared prepared =
        try_prepare(test_format("'train': '%s', 'validation': '%s', %s", sets[_i].train,
                                sets[_i].validation, sets[_i].settings),
                    test_format("'workdir': '%s'", folder));
    const Dataset *dataset = prepared.dataset;
    assert_ok(dataset, prepared.error);
    ck_assert_int_eq(dataset->task, sets[_i].task);
    ck_assert_int_eq(dataset->outputs, sets[_i].outputs);
    ck_assert_uint_eq(dataset->train.rows, sets[_i].train_rows);
    ck_assert_uint_eq(dataset->validation.rows, sets[_i].validation_rows);
    assert_contains(rows_text(dataset, &dataset->validation), sets[_i].row);
    if (dataset->task == TASK_TEXT_TO_TEXT)
        ck_assert(dataset->train.input_count == 547 && dataset->validation.input_count == 630);
}
END_TEST

static DataTable *read_columns(const char *path, const Json *names) {
    Column columns[8];
    TableRequest request = {columns, .header = true};
    JSON_EACH (name, names)
        columns[request.column_count++] = (Column){name->string, "finetune.text"};
    Error error;
    g_autofree char *text = source_text_read(path, NULL, &error);
    DataTable *table = text ? table_parse(text, path, &request, &error) : NULL;
    assert_ok(table, error);
    return test_keep(table, (GDestroyNotify)table_free);
}

static const char *const spectrum[] = {"comma_in_quotes",
                                       "empty",
                                       "empty_crlf",
                                       "escaped_quotes",
                                       "json",
                                       "newlines",
                                       "newlines_crlf",
                                       "quotes_and_newlines",
                                       "simple",
                                       "simple_crlf",
                                       "utf8",
                                       "location_coordinates"};

START_TEST(csv_spectrum_gives_its_expected_values) {
    const char *folder = shared_data_path("csv-spectrum");
    if (!folder)
        return;
    Json *expected = parse_json(read_text(test_format("%s/json/%s.json", folder, spectrum[_i])));
    if (cJSON_IsObject(expected)) {
        /* This one is published as a bare object, with another phone number than its CSV. */
        json_set_string(expected, "Contact Phone Number", "2095257564");
        expected = parse_json(test_format("[%s]", (char *)test_keep(json_print(expected), g_free)));
    }
    DataTable *table =
        read_columns(test_format("%s/csvs/%s.csv", folder, spectrum[_i]), json_first(expected));
    ck_assert_uint_eq(table_rows(table), cJSON_GetArraySize(expected));
    size_t cell = 0;
    JSON_EACH (row, expected)
        JSON_EACH (value, row) {
            ck_assert_str_eq(table->cells->pdata[cell], value->valuestring);
            cell++;
        }
}
END_TEST

void add_public_set_tests(Suite *suite) {
    TCase *tests = test_case(suite, "public sets");
    tcase_add_loop_test(tests, public_sets_read_from_a_short_spec, 0, G_N_ELEMENTS(sets));
    tcase_add_loop_test(tests, csv_spectrum_gives_its_expected_values, 0, G_N_ELEMENTS(spectrum));
}
