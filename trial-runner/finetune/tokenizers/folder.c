#include "trial-runner/finetune/tokenizers/folder.h"

#include "trial-runner/finetune/hub/model_files.h"
#include "trial-runner/finetune/tokenizers/family.h"
#include "trial-runner/finetune/tokenizers/sentencepiece.h"
#include "trial-runner/finetune/tokenizers/unicode.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef Json *Parser(const uint8_t *bytes, size_t size, Error *error);

static Json *read_file(const char *folder, const char *name, Parser *parse, Error *error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GBytes) bytes = model_file_map(path, error);
    Json *value =
        bytes ? parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error) : NULL;
    if (bytes && !value)
        error_prefix(error, "%s", path);
    return value;
}

static Text without_byte_order_mark(const uint8_t *bytes, size_t size) {
    size_t mark = strlen(BYTE_ORDER_MARK);
    bool has_mark = size >= mark && memcmp(bytes, BYTE_ORDER_MARK, mark) == 0;
    return (Text){(const char *)bytes + (has_mark ? mark : 0), (const char *)bytes + size};
}

static Json *parse_object(const uint8_t *bytes, size_t size, Error *error) {
    g_autoptr(Json) value = json_parse((const char *)bytes, (gssize)size, error);
    if (cJSON_IsObject(value))
        return g_steal_pointer(&value);
    error_set(error, ERROR_INPUT, "%s; copy or download the file again",
              value ? "not a JSON object" : error->message);
    return NULL;
}

static Json *parse_lines(const uint8_t *bytes, size_t size, Error *error) {
    Text text = without_byte_order_mark(bytes, size);
    if (!g_utf8_validate_len(text.start, text_size(text), NULL)) {
        error_set(error, ERROR_INPUT, "not UTF-8 text; save it as UTF-8");
        return NULL;
    }
    Json *lines = json_array();
    while (text.start < text.end) {
        const char *end = memchr(text.start, '\n', text_size(text));
        Text line = text_without_trailing_space((Text){text.start, end ? end : text.end});
        g_autofree char *copy = g_strndup(line.start, text_size(line));
        json_push(lines, cJSON_CreateString(copy));
        text.start = end ? end + 1 : text.end;
    }
    return lines;
}

static Json *read_optional(const char *folder, const char *name, Error *error) {
    return model_has_file(folder, name) ? read_file(folder, name, parse_object, error)
                                        : json_object();
}

Json *folder_read_config(const char *folder, Error *error) {
    g_autoptr(Json) config = read_optional(folder, "tokenizer_config.json", error);
    if (!config || json_string(config, "tokenizer_class", NULL))
        return g_steal_pointer(&config);
    g_autoptr(Json) model = read_optional(folder, "config.json", error);
    const char *name = json_string(model, "tokenizer_class",
                                   family_class_of(json_string(model, "model_type", "")));
    if (name)
        json_set_string(config, "tokenizer_class", name);
    return model ? g_steal_pointer(&config) : NULL;
}

Json *folder_read_settings(const char *folder, Error *error) {
    g_autoptr(Json) settings = folder_read_config(folder, error);
    if (!settings || json_get(settings, "added_tokens_decoder"))
        return g_steal_pointer(&settings);
    g_autoptr(Json) specials = read_optional(folder, "special_tokens_map.json", error);
    Json *ids = specials ? read_optional(folder, "added_tokens.json", error) : NULL;
    if (!ids)
        return NULL;
    json_merge(settings, specials);
    json_set(settings, "added_token_ids", ids);
    return g_steal_pointer(&settings);
}

const char *folder_vocabulary(const char *folder, Error *error) {
    const char *name = model_first_file(folder, VOCABULARY_FILES);
    if (!name)
        error_set(error, ERROR_INPUT,
                  "%s has no tokenizer.json, vocab.txt, vocab.json or SentencePiece model; save "
                  "the tokenizer there too, with save_pretrained",
                  folder);
    return name;
}

static Json *read_bpe_files(const char *folder, const char *vocabulary, Error *error) {
    g_autoptr(Json) vocab = read_file(folder, vocabulary, parse_object, error);
    Json *merges =
        vocab ? read_file(folder, model_vocabulary_partner(vocabulary), parse_lines, error) : NULL;
    if (!merges)
        return NULL;
    if (merges->child && g_str_has_prefix(merges->child->valuestring, "#version"))
        cJSON_DeleteItemFromArray(merges, 0);
    Json *description = json_object(), *model = json_add(description, "model", json_object());
    json_add(model, "vocab", g_steal_pointer(&vocab));
    json_add(model, "merges", merges);
    return description;
}

Json *folder_describe_words(const Json *words) {
    Json *description = json_object();
    Json *vocab = json_add(json_add(description, "model", json_object()), "vocab", json_object());
    int id = 0;
    JSON_EACH (word, words)
        json_add(vocab, word->valuestring, cJSON_CreateNumber(id++));
    return description;
}

Json *folder_read_description(const char *folder, const char *vocabulary, Error *error) {
    if (model_vocabulary_partner(vocabulary))
        return read_bpe_files(folder, vocabulary, error);
    if (g_str_has_suffix(vocabulary, ".model"))
        return read_file(folder, vocabulary, sentencepiece_describe, error);
    if (g_str_has_suffix(vocabulary, ".json"))
        return read_file(folder, vocabulary, parse_object, error);
    g_autoptr(Json) words = read_file(folder, vocabulary, parse_lines, error);
    return words ? folder_describe_words(words) : NULL;
}
