#include "trial-runner/finetune/tokenizers/vocabulary.h"

enum { MAX_TOKENS = 1 << 22, EDGES_PER_TOKEN = 2 };

static Token *place(Vocabulary *vocabulary, int32_t id, const char *text) {
    if ((guint)id >= vocabulary->tokens->len)
        g_array_set_size(vocabulary->tokens, (guint)id + 1);
    Token *token = vocabulary_token(vocabulary, id);
    token->text = g_string_chunk_insert(vocabulary->texts, text);
    return token;
}

int32_t vocabulary_append(Vocabulary *vocabulary, const char *text) {
    int32_t id = (int32_t)vocabulary->tokens->len;
    place(vocabulary, id, text);
    return id;
}

static bool add_token(Vocabulary *vocabulary, const char *text, double id, double score) {
    if (id < 0 || id >= MAX_TOKENS)
        return false;
    place(vocabulary, (int32_t)id, text)->score = score;
    trie_add(&vocabulary->trie, text_of(text), (int32_t)id);
    return true;
}

static bool read_entry(Vocabulary *vocabulary, const Json *entry) {
    const Json *text = json_first(entry);
    if (entry->string)
        return cJSON_IsNumber(entry) && add_token(vocabulary, entry->string, entry->valuedouble, 0);
    return cJSON_IsString(text) && cJSON_IsNumber(text->next) &&
           add_token(vocabulary, text->valuestring, vocabulary->tokens->len,
                     text->next->valuedouble);
}

bool vocabulary_read(Vocabulary *vocabulary, const Json *vocab, Error *error) {
    size_t count = (size_t)cJSON_GetArraySize(vocab), position = 1;
    *vocabulary =
        (Vocabulary){g_array_sized_new(false, true, sizeof(Token), (guint)count),
                     g_string_chunk_new(1 << 16), pair_table_make(count * EDGES_PER_TOKEN)};
    JSON_EACH (entry, vocab) {
        if (!read_entry(vocabulary, entry))
            return error_set(error, ERROR_INPUT,
                             "entry %zu of its vocabulary isn't a token with an id under %d",
                             position, MAX_TOKENS);
        position++;
    }
    return count > 0 || error_set(error, ERROR_INPUT, "it has no vocabulary");
}

void vocabulary_clear(Vocabulary *vocabulary) {
    g_clear_pointer(&vocabulary->tokens, g_array_unref);
    g_clear_pointer(&vocabulary->texts, g_string_chunk_free);
    pair_table_clear(&vocabulary->trie);
}
