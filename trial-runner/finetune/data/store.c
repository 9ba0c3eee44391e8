#include "trial-runner/finetune/data/store.h"

#include <string.h>

enum { KEY_DIGITS = 16 };

static char *key_of(const FinetuneSettings *settings, bool of_tokens) {
    static const char *const token_settings[] = {"model", "prefix", NULL};
    g_autoptr(Json) values = json_object();
    for (const FinetuneSetting *setting = finetune_settings_table(); setting->name; setting++) {
        const Json *value = json_get(settings->given, setting->name);
        if (value && setting->shapes_data &&
            g_strv_contains(token_settings, setting->name) == of_tokens)
            json_add(values, setting->name, json_copy(value));
    }
    g_autofree char *text = json_print(values);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strndup(digest, KEY_DIGITS);
}

char *store_rows_key(const FinetuneSettings *settings) {
    return key_of(settings, false);
}

char *store_tokens_key(const FinetuneSettings *settings) {
    return key_of(settings, true);
}

char *store_path(const char *folder, DataPart part, const char *extension) {
    return g_strdup_printf("%s/%s.%s", folder, part_name(part), extension);
}

static guint hash_input(const void *example) {
    const char *const *texts = ((const Example *)example)->texts;
    return g_str_hash(texts[TEXT_FIRST]) * 31 + g_str_hash(texts[TEXT_SECOND]);
}

static gboolean same_input(const void *left, const void *right) {
    const Example *a = left, *b = right;
    return g_str_equal(a->texts[TEXT_FIRST], b->texts[TEXT_FIRST]) &&
           g_str_equal(a->texts[TEXT_SECOND], b->texts[TEXT_SECOND]);
}

static void write_examples(SectionWriter *writer, const GArray *examples, GArray *input_rows) {
    g_autoptr(GHashTable) inputs = g_hash_table_new(hash_input, same_input);
    uint64_t text_start = 0;
    for (uint32_t row = 0; row < examples->len; row++) {
        const Example *example = example_at(examples, row);
        void *input;
        if (!g_hash_table_lookup_extended(inputs, example, NULL, &input)) {
            input = GUINT_TO_POINTER(input_rows->len);
            g_hash_table_insert(inputs, (Example *)example, input);
            g_array_append_val(input_rows, row);
        }
        StoredRow stored = {text_start, example->answer, example->line, GPOINTER_TO_UINT(input)};
        section_append(writer, &stored, sizeof stored);
        for (TextRole role = 0; role < TEXT_COUNT; role++)
            text_start += strlen(example->texts[role]) + 1;
    }
    section_end(writer);
}

static void write_texts(SectionWriter *writer, const GArray *examples) {
    for (size_t row = 0; row < examples->len; row++)
        for (TextRole role = 0; role < TEXT_COUNT; role++) {
            const char *text = example_at(examples, row)->texts[role];
            section_append(writer, text, strlen(text) + 1);
        }
    section_end(writer);
}

bool store_write_rows(const Corpus *corpus, DataPart part, const char *folder, Error *error) {
    g_autofree char *path = store_path(folder, part, "rows");
    g_autoptr(GArray) input_rows = g_array_new(false, false, sizeof(uint32_t));
    SectionWriter writer;
    if (!section_writer_open(&writer, path, error))
        return false;
    write_examples(&writer, corpus->examples[part], input_rows);
    section_append(&writer, corpus->labels.ids->data, corpus->labels.ids->len * sizeof(int32_t));
    section_end(&writer);
    write_texts(&writer, corpus->examples[part]);
    section_append(&writer, input_rows->data, input_rows->len * sizeof(uint32_t));
    section_end(&writer);
    return section_writer_close(&writer, error);
}
