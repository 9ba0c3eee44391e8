/* WordPiece takes the longest token that fits, again and again. */
#include "trial-runner/finetune/tokenizers/steps.h"
#include "trial-runner/finetune/tokenizers/word_model.h"

static bool read_wordpiece(WordModel *model, const Json *description, Error *error) {
    const char *unknown = json_string(description, "unk_token", "[UNK]");
    const char *prefix = json_string(description, "continuing_subword_prefix", "##");
    if (g_strlcpy(model->wordpiece.prefix, prefix, sizeof model->wordpiece.prefix) >=
        sizeof model->wordpiece.prefix)
        return refuse_unsupported("subword prefix", prefix, error);
    model->wordpiece.prefix_node = trie_node(&model->vocabulary.trie, text_of(prefix));
    model->wordpiece.max_word_chars = json_int(description, "max_input_chars_per_word", 100);
    model->unknown = trie_find(&model->vocabulary.trie, text_of(unknown));
    return model->unknown >= 0 ||
           error_set(error, ERROR_INPUT, "its vocabulary has no %.60s", unknown);
}

static bool is_too_long(const WordModel *model, Text word) {
    int64_t chars = 0;
    for (const char *at = word.start; at < word.end; at = next_char(at))
        chars++;
    return chars > model->wordpiece.max_word_chars;
}

static bool append_pieces(const WordModel *model, Text word, GArray *ids) {
    for (int32_t node = TRIE_ROOT; word.start < word.end; node = model->wordpiece.prefix_node) {
        size_t length = 0;
        int32_t id = node < 0 ? -1 : trie_longest(&model->vocabulary.trie, node, word, &length);
        if (id < 0)
            return false;
        g_array_append_val(ids, id);
        word.start += length;
    }
    return true;
}

static void encode_wordpiece(const WordModel *model, Text word, G_GNUC_UNUSED WordScratch *scratch,
                             GArray *ids) {
    guint before = ids->len;
    if (is_too_long(model, word) || !append_pieces(model, word, ids))
        g_array_append_val(g_array_set_size(ids, before), model->unknown);
}

static void decode_wordpiece(const WordModel *model, const char *token, bool is_first,
                             GString *out) {
    size_t start = out->len;
    if (!is_first && g_str_has_prefix(token, model->wordpiece.prefix))
        token += strlen(model->wordpiece.prefix);
    else if (!is_first)
        g_string_append_c(out, ' ');
    close_up_punctuation(g_string_append(out, token), start);
}

const WordModelKind WORDPIECE = {"WordPiece", read_wordpiece, encode_wordpiece, decode_wordpiece};
