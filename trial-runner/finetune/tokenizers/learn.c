/* A WordPiece vocabulary from texts: their characters, so that any word can be spelled; then the
 * words that repeat; then the common starts and ends of the words that are left. */
#include "trial-runner/finetune/tokenizers/folder.h"
#include "trial-runner/finetune/tokenizers/stages.h"

enum { MAX_WORD_BYTES = 100, MAX_AFFIX_CHARS = 6, MIN_WORD_COUNT = 2, MIN_AFFIX_COUNT = 3 };

typedef struct {
    const char *text;
    size_t count;
} Tally;

typedef struct {
    Json *list;
    GHashTable *texts;
} Chosen;

/* Maps a text to its count. */
static GHashTable *counts_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static void count_text(GHashTable *counts, const char *prefix, Text text, size_t times) {
    char key[sizeof "##" + MAX_WORD_BYTES];
    *(char *)mempcpy(stpcpy(key, prefix), text.start, text_size(text)) = '\0';
    size_t *count = g_hash_table_lookup(counts, key);
    if (count)
        *count += times;
    else
        g_hash_table_insert(counts, g_strdup(key), g_memdup2(&times, sizeof times));
}

static void count_word(Text word, void *counts) {
    if (text_size(word) <= MAX_WORD_BYTES)
        count_text(counts, "", word, 1);
}

static GHashTable *count_words(const Tokenizer *bare, const char *const *texts, size_t count) {
    GHashTable *counts = counts_new();
    NormalizerScratch normalizing = normalizer_scratch_make();
    SplitterScratch splitting = splitter_scratch_make(count_word, counts);
    for (size_t i = 0; i < count; i++)
        split_words(bare->splitter, normalize(bare->normalizer, text_of(texts[i]), &normalizing),
                    true, &splitting);
    splitter_scratch_clear(&splitting);
    normalizer_scratch_clear(&normalizing);
    return counts;
}

static int most_first(const void *a, const void *b) {
    const Tally *left = a, *right = b;
    return left->count == right->count  ? strcmp(left->text, right->text)
           : left->count < right->count ? 1
                                        : -1;
}

static GArray *ranked(GHashTable *counts) {
    GArray *tallies = g_array_new(false, false, sizeof(Tally));
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, counts);
    for (void *text = NULL, *count = NULL; g_hash_table_iter_next(&entries, &text, &count);)
        g_array_append_vals(tallies, &(Tally){text, *(size_t *)count}, 1);
    g_array_sort(tallies, most_first);
    return tallies;
}

static void choose(const Chosen *chosen, const char *text) {
    if (!g_hash_table_contains(chosen->texts, text))
        g_hash_table_add(chosen->texts,
                         json_push(chosen->list, cJSON_CreateString(text))->valuestring);
}

static void choose_common(const Chosen *chosen, const GArray *tallies, size_t min_count,
                          size_t max_size) {
    for (guint i = 0; i < tallies->len && g_hash_table_size(chosen->texts) < max_size; i++)
        if (g_array_index(tallies, Tally, i).count >= min_count)
            choose(chosen, g_array_index(tallies, Tally, i).text);
}

static void count_characters(GHashTable *counts, const Tally *word) {
    for (const char *at = word->text; *at; at = next_char(at)) {
        count_text(counts, "", (Text){at, next_char(at)}, word->count);
        if (next_char(word->text)[0])
            count_text(counts, "##", (Text){at, next_char(at)}, word->count);
    }
}

static void count_affixes(GHashTable *counts, const Tally *word) {
    Text whole = text_of(word->text), start = {whole.start, whole.start},
         end = {whole.end, whole.end};
    for (int chars = 0; chars < MAX_AFFIX_CHARS && next_char(start.end) < whole.end; chars++) {
        start.end = next_char(start.end);
        end.start = g_utf8_prev_char(end.start);
        count_text(counts, "", start, 1);
        count_text(counts, "##", end, 1);
    }
}

/* Counts the parts of each word that isn't a token yet. */
static void choose_parts(const Chosen *chosen, const GArray *words,
                         void (*count_parts)(GHashTable *, const Tally *), size_t min_count,
                         size_t max_size) {
    g_autoptr(GHashTable) counts = counts_new();
    for (guint i = 0; i < words->len; i++)
        if (!g_hash_table_contains(chosen->texts, g_array_index(words, Tally, i).text))
            count_parts(counts, &g_array_index(words, Tally, i));
    g_autoptr(GArray) parts = ranked(counts);
    choose_common(chosen, parts, min_count, max_size);
}

static Tokenizer *build(const Chosen *chosen) {
    g_autoptr(Json) description = folder_describe_words(chosen->list);
    return tokenizer_build(description, NULL, "vocab.txt", &(Error){0});
}

Tokenizer *tokenizer_learn(const char *const *texts, size_t count, size_t max_size) {
    static const char *const specials[] = {"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"};
    g_autoptr(Json) list = json_array();
    g_autoptr(GHashTable) chosen_texts = g_hash_table_new(g_str_hash, g_str_equal);
    Chosen chosen = {list, chosen_texts};
    for (size_t i = 0; i < G_N_ELEMENTS(specials); i++)
        choose(&chosen, specials[i]);
    g_autoptr(Tokenizer) bare = build(&chosen);
    g_autoptr(GHashTable) counts = count_words(bare, texts, count);
    g_autoptr(GArray) words = ranked(counts);
    choose_parts(&chosen, words, count_characters, 1, max_size * 3 / 4);
    choose_common(&chosen, words, MIN_WORD_COUNT, max_size * 7 / 8);
    choose_parts(&chosen, words, count_affixes, MIN_AFFIX_COUNT, max_size);
    return build(&chosen);
}
