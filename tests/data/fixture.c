#include "tests/data/fixture.h"

#include <fcntl.h>
#include <unistd.h>

#include "trial-runner/finetune/data/prepare.h"
#include "trial-runner/finetune/data/split_file.h"

Suite *test_suite(void) {
    Suite *suite = suite_create("data");
    add_settings_tests(suite);
    add_file_tests(suite);
    add_label_tests(suite);
    add_split_tests(suite);
    add_prepare_tests(suite);
    add_public_set_tests(suite);
    add_metrics_tests(suite);
    return suite;
}

static Json *members(const char *text) {
    g_autofree char *object = g_strdup_printf("{%s}", text ? text : "");
    return parse_json(g_strdelimit(object, "'", '"'));
}

static void write_request(const char *settings, const char *more) {
    Json *request = members("'seed': 42, 'weights': false, 'space': {},"
                            "'settings': {'model': 'scratch', 'train': 'train.csv'}");
    json_set_string(request, "workdir", scratch_path("."));
    json_merge(json_get(request, "settings"), members(settings));
    json_merge(request, members(more));
    write_text("finetune.json", test_keep(json_print(request), g_free));
}

static bool run_prepare(Error *error) {
    int saved = dup(STDOUT_FILENO), file = open("messages", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    dup2(file, STDOUT_FILENO);
    g_autoptr(Channel) channel = channel_open(error);
    bool prepared = prepare_search(".", channel, error);
    dup2(saved, STDOUT_FILENO);
    close(saved);
    close(file);
    return prepared;
}

static void read_messages(Prepared *prepared) {
    g_auto(GStrv) lines = g_strsplit(read_text("messages"), "\n", -1);
    for (char **line = lines; *line && **line; line++) {
        const Json *message = parse_json(*line), *warning = json_get(message, "warning");
        if (json_get(message, "facts"))
            prepared->facts = json_get(message, "facts");
        if (warning)
            prepared->warnings =
                test_format("%s%s: %s\n", prepared->warnings, json_string(warning, "kind", ""),
                            json_string(warning, "message", ""));
    }
    JSON_EACH (line, json_get(prepared->facts, "summary"))
        prepared->summary = test_format("%s%s\n", prepared->summary, line->valuestring);
}

Dataset *open_trial(const char *params) {
    Error error;
    g_auto(FinetuneSettings) settings;
    const Json *block = json_get(parse_json(read_text("finetune.json")), "settings");
    assert_ok(finetune_settings_read(block, members(params), &settings, &error), error);
    Dataset *dataset = dataset_open(".", &settings, &error);
    assert_ok(dataset, error);
    return test_keep(dataset, (GDestroyNotify)dataset_free);
}

Prepared try_prepare(const char *settings, const char *request) {
    Prepared prepared = {.summary = "", .warnings = ""};
    write_request(settings, request);
    bool accepted = run_prepare(&prepared.error);
    read_messages(&prepared);
    if (accepted)
        prepared.error = (Error){0};
    if (accepted && !json_get(members(request), "space"))
        prepared.dataset = open_trial("");
    return prepared;
}

Prepared prepare(const char *settings) {
    Prepared prepared = try_prepare(settings, NULL);
    assert_ok(prepared.dataset, prepared.error);
    return prepared;
}

const char *refusal(const char *settings) {
    Prepared prepared = try_prepare(settings, NULL);
    ck_assert_msg(prepared.error.kind == ERROR_INPUT, "not refused: %s%s", prepared.summary,
                  prepared.error.message);
    return test_format("%s: %s", prepared.error.field, prepared.error.message);
}

static const char *with_file(const char *name, const char *content, const char *settings) {
    write_text(name, content);
    return test_format("'train': '%s', 'validation': '%s'%s%s", name, name, settings ? ", " : "",
                       settings ? settings : "");
}

Prepared prepare_file(const char *name, const char *content, const char *settings) {
    return prepare(with_file(name, content, settings));
}

const char *refusal_of_file(const char *name, const char *content, const char *settings) {
    return refusal(with_file(name, content, settings));
}

static void append_answer(GString *text, const Dataset *dataset, const Split *split, size_t row) {
    g_autofree float *values = g_new(float, dataset->outputs + 1);
    if (dataset->task == TASK_TEXT_TO_TEXT)
        g_string_append(text, split_text(split, row, TEXT_TARGET));
    else if (dataset->task == TASK_CLASSIFICATION)
        g_string_append(text, dataset->label_names[split_class(split, row)]);
    else
        split_values(split, row, values);
    if (dataset->task == TASK_REGRESSION)
        g_string_append_printf(text, "%g", *values);
    for (int i = 0, count = 0; dataset->task == TASK_MULTI_LABEL && i < dataset->outputs; i++)
        if (values[i] != 0)
            g_string_append_printf(text, "%s%s", count++ ? "&" : "", dataset->label_names[i]);
}

const char *rows_text(const Dataset *dataset, const Split *split) {
    GString *text = g_string_new(NULL);
    for (size_t row = 0; row < split->rows; row++) {
        g_string_append_printf(text, "%s%s", row ? "|" : "", split_text(split, row, TEXT_FIRST));
        if (split->file->header->is_pair)
            g_string_append_printf(text, "+%s", split_text(split, row, TEXT_SECOND));
        append_answer(g_string_append_c(text, '='), dataset, split, row);
    }
    return test_keep(g_string_free(text, false), g_free);
}

const char *names_text(const Dataset *dataset) {
    return test_keep(g_strjoinv(",", dataset->label_names), g_free);
}

void cache_t5(void) {
    const char *commit = "0123456789012345678901234567890123456789";
    const char *snapshot = test_format("hub/models--local--t5/snapshots/%s", commit);
    run_ok("mkdir -p %s hub/models--local--t5/refs", snapshot);
    write_text("hub/models--local--t5/refs/main", commit);
    write_text(
        test_format("%s/config.json", snapshot),
        "{\"model_type\": \"t5\", \"vocab_size\": 16, \"d_model\": 16, \"d_kv\": 8, \"d_ff\": "
        "32, \"num_layers\": 1, \"num_heads\": 2, \"decoder_start_token_id\": 0}");
    write_text(test_format("%s/vocab.txt", snapshot),
               "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nsay\none\ntwo\nthree\n");
    write_text(test_format("%s/tokenizer_config.json", snapshot),
               "{\"tokenizer_class\": \"BertTokenizer\"}");
    g_setenv("HF_HUB_CACHE", scratch_path("hub"), true);
    g_setenv("HF_HUB_OFFLINE", "1", true);
}
