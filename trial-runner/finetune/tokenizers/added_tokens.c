#include "trial-runner/finetune/tokenizers/added_tokens.h"

typedef struct {
    int32_t id;
    bool normalized, single_word, strips_left, strips_right;
} AddedToken;

typedef struct {
    Trie trie; /* to positions in `tokens` */
    bool may_start[256];
} Matcher;

struct AddedTokens {
    GArray *tokens;
    Trie positions;
    Matcher matchers[2]; /* for raw text, and for normalised */
};

static AddedToken *token_at(const AddedTokens *added, int32_t position) {
    return &g_array_index(added->tokens, AddedToken, position);
}

static AddedToken *find_or_add(AddedTokens *added, const char *text, Vocabulary *vocabulary) {
    int32_t position = trie_find(&added->positions, text_of(text));
    if (position >= 0)
        return token_at(added, position);
    int32_t id = trie_find(&vocabulary->trie, text_of(text));
    AddedToken token = {id < 0 ? vocabulary_append(vocabulary, text) : id};
    trie_add(&added->positions, text_of(text), (int32_t)added->tokens->len);
    g_array_append_val(added->tokens, token);
    return token_at(added, (int32_t)added->tokens->len - 1);
}

static void read_token(AddedTokens *added, const Json *entry, Vocabulary *vocabulary) {
    AddedToken *token = find_or_add(added, json_string(entry, "content", ""), vocabulary);
    bool is_special = json_bool(entry, "special", false);
    vocabulary_token(vocabulary, token->id)->is_special |= is_special;
    token->normalized = json_bool(entry, "normalized", !is_special);
    token->single_word = json_bool(entry, "single_word", false);
    token->strips_left = json_bool(entry, "lstrip", false);
    token->strips_right = json_bool(entry, "rstrip", false);
}

/* A token that is looked for in normalised text also decodes to that form. */
static void make_matchers(AddedTokens *added, Vocabulary *vocabulary,
                          const Normalizer *normalizer) {
    NormalizerScratch scratch = normalizer_scratch_make();
    for (int32_t position = 0; position < (int32_t)added->tokens->len; position++) {
        AddedToken *token = token_at(added, position);
        Matcher *matcher = &added->matchers[token->normalized];
        Token *entry = vocabulary_token(vocabulary, token->id);
        Text text = text_of(entry->text);
        if (token->normalized) {
            text = normalize(normalizer, text, &scratch);
            entry->text =
                g_string_chunk_insert_len(vocabulary->texts, text.start, text.end - text.start);
        }
        trie_add(&matcher->trie, text, position);
        matcher->may_start[(uint8_t)*text.start] = true;
    }
    normalizer_scratch_clear(&scratch);
}

AddedTokens *added_tokens_new(const Json *list, Vocabulary *vocabulary,
                              const Normalizer *normalizer) {
    AddedTokens *added = g_new(AddedTokens, 1);
    *added = (AddedTokens){g_array_new(false, false, sizeof(AddedToken)),
                           pair_table_make(0),
                           {{pair_table_make(0)}, {pair_table_make(0)}}};
    JSON_EACH (entry, list)
        if (*json_string(entry, "content", ""))
            read_token(added, entry, vocabulary);
    make_matchers(added, vocabulary, normalizer);
    return added;
}

void added_tokens_free(AddedTokens *added) {
    if (!added)
        return;
    g_array_unref(added->tokens);
    pair_table_clear(&added->positions);
    pair_table_clear(&added->matchers[0].trie);
    pair_table_clear(&added->matchers[1].trie);
    g_free(added);
}

int32_t added_token_id(const AddedTokens *added, const char *text) {
    int32_t position = trie_find(&added->positions, text_of(text));
    return position < 0 ? -1 : token_at(added, position)->id;
}

static bool is_word_char(int32_t c) {
    return c == '_' || is_in_categories(c, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_NL);
}

static bool stands_alone(Text text, Text match) {
    return (match.start == text.start || !is_word_char(char_at(g_utf8_prev_char(match.start)))) &&
           (match.end == text.end || !is_word_char(char_at(match.end)));
}

static void take_spaces(const AddedToken *token, Text rest, Text *match) {
    if (token->strips_left)
        match->start = text_without_trailing_space((Text){rest.start, match->start}).end;
    if (token->strips_right)
        match->end = text_without_leading_space((Text){match->end, rest.end}).start;
}

static const AddedToken *token_starting(const AddedTokens *added, const Matcher *matcher, Text rest,
                                        size_t *length) {
    if (!matcher->may_start[(uint8_t)*rest.start])
        return NULL;
    int32_t position = trie_longest(&matcher->trie, TRIE_ROOT, rest, length);
    return position < 0 ? NULL : token_at(added, position);
}

int32_t added_tokens_find(const AddedTokens *added, bool is_normalized, Text text, const char *from,
                          Text *match) {
    const Matcher *matcher = &added->matchers[is_normalized];
    for (const char *at = from; matcher->trie.count > 0 && at < text.end;) {
        size_t length = 1;
        const AddedToken *token = token_starting(added, matcher, (Text){at, text.end}, &length);
        if (token && (!token->single_word || stands_alone(text, (Text){at, at + length}))) {
            *match = (Text){at, at + length};
            take_spaces(token, (Text){from, text.end}, match);
            return token->id;
        }
        at += length;
    }
    *match = (Text){text.end, text.end};
    return -1;
}
