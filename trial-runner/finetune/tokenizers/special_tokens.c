#include "trial-runner/finetune/tokenizers/special_tokens.h"

static const char *const ROLE_KEYS[SPECIAL_COUNT] = {
    "bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token"};

typedef struct {
    Json *tokens;
    GHashTable *by_text;
} List;

/* A token is given as its text, or as an object with options. */
static const char *text_of_token(const Json *token, const char *fallback) {
    return cJSON_IsString(token) ? token->valuestring : json_string(token, "content", fallback);
}

const char *special_token_text(const Json *settings, SpecialRole role,
                               const char *const *defaults) {
    return text_of_token(json_get(settings, ROLE_KEYS[role]), defaults ? defaults[role] : NULL);
}

Json *special_token_add(Json *list, const char *text) {
    Json *token = json_push(list, json_object());
    json_set_string(token, "content", text);
    json_set_bool(token, "special", true);
    return token;
}

/* Later sources stand later, so that their options win. */
static GPtrArray *numbered_tokens(const Json *description, const Json *settings) {
    GPtrArray *tokens = g_ptr_array_new();
    JSON_EACH (id, json_get(settings, "added_token_ids")) {
        Json *token = json_object();
        json_set_string(token, "content", id->string);
        json_add(token, "id", json_copy(id));
        g_ptr_array_add(tokens, token);
    }
    JSON_EACH (token, json_get(description, "added_tokens"))
        g_ptr_array_add(tokens, json_copy(token));
    JSON_EACH (entry, json_get(settings, "added_tokens_decoder"))
        if (entry->string && cJSON_IsObject(entry)) {
            Json *token = json_copy(entry);
            json_set_number(token, "id", (double)g_ascii_strtoll(entry->string, NULL, 10));
            g_ptr_array_add(tokens, token);
        }
    return tokens;
}

static int by_id(const void *a, const void *b) {
    int64_t left = json_int(*(Json *const *)a, "id", 0),
            right = json_int(*(Json *const *)b, "id", 0);
    return (left > right) - (left < right);
}

static void note(const List *list, Json *token) {
    g_hash_table_insert(list->by_text, (char *)json_string(token, "content", ""), token);
}

static void add_named(const List *list, const Json *given, const char *text) {
    static const char *const options[] = {"single_word", "lstrip", "rstrip", "normalized"};
    if (!text || !*text)
        return;
    Json *token = g_hash_table_lookup(list->by_text, text);
    if (token) {
        json_set_bool(token, "special", true);
        return;
    }
    token = special_token_add(list->tokens, text);
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        json_set_bool(token, options[i], json_bool(given, options[i], false));
    note(list, token);
}

void special_tokens_complete(Json *description, const Json *settings, const char *const *defaults) {
    static const char *const lists[] = {"additional_special_tokens", "extra_special_tokens"};
    g_autoptr(GPtrArray) numbered = numbered_tokens(description, settings);
    g_autoptr(GHashTable) by_text = g_hash_table_new(g_str_hash, g_str_equal);
    List list = {json_set(description, "added_tokens", json_array()), by_text};
    g_ptr_array_sort(numbered, by_id);
    for (guint i = 0; i < numbered->len; i++)
        note(&list, json_push(list.tokens, numbered->pdata[i]));
    for (SpecialRole role = 0; role < SPECIAL_COUNT; role++)
        add_named(&list, json_get(settings, ROLE_KEYS[role]),
                  special_token_text(settings, role, defaults));
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        JSON_EACH (given, json_get(settings, lists[i]))
            add_named(&list, given, text_of_token(given, NULL));
}
