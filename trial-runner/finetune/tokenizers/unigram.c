/* Unigram takes the tokens whose scores have the highest sum, found by the Viterbi algorithm. */
#include "trial-runner/finetune/tokenizers/word_model.h"

enum { UNKNOWN_PENALTY = 10 };

/* The best way to reach a byte of the word. */
typedef struct {
    double score;
    uint32_t length; /* of its last token; 0 until there is a way */
    int32_t token;
} Path;

static bool read_unigram(WordModel *model, const Json *description, Error *error) {
    int64_t unknown = json_int(description, "unk_id", -1);
    double lowest = G_MAXDOUBLE;
    for (guint id = 0; id < model->vocabulary.tokens->len; id++)
        lowest = MIN(lowest, vocabulary_token(&model->vocabulary, (int32_t)id)->score);
    model->unigram.unknown_score = lowest - UNKNOWN_PENALTY;
    model->unknown = (int32_t)unknown;
    return (unknown >= 0 && unknown < model->vocabulary.tokens->len) ||
           error_set(error, ERROR_INPUT, "its vocabulary has no token for unknown text");
}

static void offer(Path *from, uint32_t length, int32_t token, double score) {
    Path *to = from + length;
    if (to->length == 0 || from->score + score > to->score)
        *to = (Path){from->score + score, length, token};
}

static void offer_tokens(const WordModel *model, Text rest, Path *from) {
    uint32_t char_bytes = (uint32_t)(next_char(rest.start) - rest.start);
    bool char_is_known = false;
    const PairEntry *edge = &(PairEntry){.link = TRIE_ROOT};
    for (uint32_t length = 1; edge && length <= text_size(rest); length++) {
        edge = trie_edge(&model->vocabulary.trie, edge->link, rest.start[length - 1]);
        if (edge && edge->token >= 0) {
            offer(from, length, edge->token,
                  vocabulary_token(&model->vocabulary, edge->token)->score);
            char_is_known |= length == char_bytes;
        }
    }
    if (!char_is_known)
        offer(from, char_bytes, model->unknown, model->unigram.unknown_score);
}

/* A row of unknown characters is one token. */
static void append_path(const Path *start, const Path *end, int32_t unknown, GArray *ids) {
    guint first = ids->len;
    int32_t following = -1;
    for (; end > start; following = end->token, end -= end->length)
        if (end->token != unknown || following != unknown)
            g_array_append_val(ids, end->token);
    for (int32_t *a = &g_array_index(ids, int32_t, first),
                 *b = &g_array_index(ids, int32_t, ids->len - 1);
         a < b; a++, b--) {
        int32_t swapped = *a;
        *a = *b;
        *b = swapped;
    }
}

static void encode_unigram(const WordModel *model, Text word, WordScratch *scratch, GArray *ids) {
    size_t bytes = (text_size(word) + 1) * sizeof(Path);
    Path *paths = memset(scratch_reserve(scratch, bytes), 0, bytes);
    for (const char *at = word.start; at < word.end; at = next_char(at))
        offer_tokens(model, (Text){at, word.end}, paths + (at - word.start));
    append_path(paths, paths + text_size(word), model->unknown, ids);
}

static void decode_unigram(G_GNUC_UNUSED const WordModel *model, const char *token, bool is_first,
                           GString *out) {
    g_autoptr(GString) text = g_string_new(token);
    g_string_replace(text, SPACE_MARK, is_first ? "" : " ", 0);
    append_text(out, text_in(text));
}

const WordModelKind UNIGRAM = {"Unigram", read_unigram, encode_unigram, decode_unigram};
