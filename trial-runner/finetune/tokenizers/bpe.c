/* Byte-level BPE starts from a word's bytes, and merges the best-ranked pair of neighbours until
 * none is left. A heap keeps that near linear time. */
#include "trial-runner/finetune/tokenizers/steps.h"
#include "trial-runner/finetune/tokenizers/word_model.h"

/* A symbol enters the heap once, and each merge adds at most one entry more than it takes. */
enum { HEAP_SLOTS_PER_BYTE = 2, FIRST_STAND_IN = 256 };

typedef struct {
    int32_t token;          /* -1 once merged into its left neighbour */
    int32_t previous, next; /* -1 at the ends */
} Symbol;

typedef struct {
    const PairTable *merges;
    Symbol *symbols;
    uint64_t *heap; /* a rank above the position of the pair's left symbol */
    size_t heap_size;
} Merger;

static bool is_visible(int32_t byte) {
    return (byte > ' ' && byte <= '~') || (byte > 0xa0 && byte <= 0xff && byte != 0xad);
}

/* The vocabulary writes each other byte, in order, as a character from U+0100 up. */
static int32_t char_of_byte(int32_t byte) {
    if (is_visible(byte))
        return byte;
    return FIRST_STAND_IN + (byte <= ' ' ? byte : byte <= 0xa0 ? byte - 0x5e : 0x43);
}

static int32_t byte_of_char(int32_t c) {
    for (int32_t byte = 0; byte <= UINT8_MAX; byte++)
        if (char_of_byte(byte) == c)
            return byte;
    return -1;
}

/* A merge is "left right" or ["left", "right"]. */
static bool read_halves(const Json *merge, Text *left, Text *right) {
    const Json *first = json_first(merge);
    const char *space = cJSON_IsString(merge) ? strchr(merge->valuestring, ' ') : NULL;
    bool is_list = cJSON_IsString(first) && cJSON_IsString(first->next);
    if (space || is_list) {
        *left = space ? (Text){merge->valuestring, space} : text_of(first->valuestring);
        *right = text_of(space ? space + 1 : first->next->valuestring);
    }
    return space || is_list;
}

static bool add_merge(WordModel *model, const Json *merge, int32_t rank, GString *joined) {
    const Trie *trie = &model->vocabulary.trie;
    Text left, right;
    if (!read_halves(merge, &left, &right))
        return false;
    append_text(g_string_truncate(joined, 0), left);
    append_text(joined, right);
    int32_t ids[] = {trie_find(trie, left), trie_find(trie, right),
                     trie_find(trie, text_in(joined))};
    if (ids[0] < 0 || ids[1] < 0 || ids[2] < 0)
        return false;
    PairEntry *entry = pair_table_add(&model->bpe.merges, ids[0], ids[1]);
    *entry = (PairEntry){entry->key, rank, ids[2]};
    return true;
}

static bool read_merges(WordModel *model, const Json *merges, Error *error) {
    g_autoptr(GString) joined = g_string_new(NULL);
    int32_t rank = 0;
    model->bpe.merges = pair_table_make((size_t)cJSON_GetArraySize(merges));
    JSON_EACH (merge, merges)
        if (!add_merge(model, merge, rank++, joined))
            return error_set(error, ERROR_INPUT, "merge %d isn't of two tokens in its vocabulary",
                             rank);
    return true;
}

static bool read_bpe(WordModel *model, const Json *description, Error *error) {
    static const char *const options[] = {"continuing_subword_prefix", "end_of_word_suffix",
                                          "ignore_merges"};
    const Trie *trie = &model->vocabulary.trie;
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        if (*json_string(description, options[i], "") || json_bool(description, options[i], false))
            return refuse_unsupported("BPE option", options[i], error);
    model->unknown = trie_find(trie, text_of(json_string(description, "unk_token", "")));
    for (int32_t byte = 0; byte <= UINT8_MAX; byte++) {
        char text[8] = {0};
        g_unichar_to_utf8((gunichar)char_of_byte(byte), text);
        int32_t id = trie_find(trie, text_of(text));
        model->bpe.byte_tokens[byte] = id < 0 ? model->unknown : id;
    }
    return read_merges(model, json_get(description, "merges"), error);
}

static const PairEntry *merge_at(const Merger *merger, int32_t position) {
    const Symbol *left = position < 0 ? NULL : &merger->symbols[position];
    if (!left || left->token < 0 || left->next < 0)
        return NULL;
    return pair_table_find(merger->merges, left->token, merger->symbols[left->next].token);
}

static void propose(Merger *merger, int32_t position) {
    const PairEntry *merge = merge_at(merger, position);
    if (!merge)
        return;
    uint64_t entry = (uint64_t)merge->link << 32 | (uint32_t)position;
    size_t hole = merger->heap_size++;
    for (; hole > 0 && merger->heap[(hole - 1) / 2] > entry; hole = (hole - 1) / 2)
        merger->heap[hole] = merger->heap[(hole - 1) / 2];
    merger->heap[hole] = entry;
}

static uint64_t take_best(Merger *merger) {
    uint64_t *heap = merger->heap, best = heap[0], last = heap[--merger->heap_size];
    size_t hole = 0;
    for (size_t child = 1; child < merger->heap_size; hole = child, child = 2 * child + 1) {
        child += child + 1 < merger->heap_size && heap[child + 1] < heap[child];
        if (heap[child] >= last)
            break;
        heap[hole] = heap[child];
    }
    heap[hole] = last;
    return best;
}

static void merge_best(Merger *merger) {
    uint64_t best = take_best(merger);
    int32_t position = (int32_t)(uint32_t)best;
    const PairEntry *merge = merge_at(merger, position);
    /* An earlier merge may have changed the pair since it was proposed. */
    if (!merge || (uint64_t)merge->link != best >> 32)
        return;
    Symbol *left = &merger->symbols[position], *right = &merger->symbols[left->next];
    *left = (Symbol){merge->token, left->previous, right->next};
    right->token = -1;
    if (left->next >= 0)
        merger->symbols[left->next].previous = position;
    propose(merger, left->previous);
    propose(merger, position);
}

/* A byte with no token, in a model with no unknown token, is left out. */
static int32_t spell(const WordModel *model, Text word, Symbol *symbols) {
    int32_t count = 0;
    for (const char *at = word.start; at < word.end; at++) {
        symbols[count] = (Symbol){model->bpe.byte_tokens[(uint8_t)*at], count - 1, count + 1};
        count += symbols[count].token >= 0;
    }
    if (count > 0)
        symbols[count - 1].next = -1;
    return count;
}

static void encode_bpe(const WordModel *model, Text word, WordScratch *scratch, GArray *ids) {
    size_t slots = text_size(word) * HEAP_SLOTS_PER_BYTE;
    uint64_t *heap =
        scratch_reserve(scratch, slots * sizeof *heap + text_size(word) * sizeof(Symbol));
    Merger merger = {&model->bpe.merges, (Symbol *)(heap + slots), heap};
    int32_t count = spell(model, word, merger.symbols);
    for (int32_t position = 0; position < count; position++)
        propose(&merger, position);
    while (merger.heap_size > 0)
        merge_best(&merger);
    for (int32_t at = count ? 0 : -1; at >= 0; at = merger.symbols[at].next)
        g_array_append_val(ids, merger.symbols[at].token);
}

/* An added token may hold any character, and then stands as it is. */
static void decode_bpe(G_GNUC_UNUSED const WordModel *model, const char *token,
                       G_GNUC_UNUSED bool is_first, GString *out) {
    size_t start = out->len;
    for (const char *at = token; *at; at = next_char(at)) {
        int32_t byte = byte_of_char(char_at(at));
        if (byte < 0) {
            g_string_append(g_string_truncate(out, start), token);
            return;
        }
        g_string_append_c(out, (char)byte);
    }
}

const WordModelKind BYTE_BPE = {"BPE", read_bpe, encode_bpe, decode_bpe};
