#include "trial-runner/finetune/tokenizers/stages.h"

enum { CACHE_BITS = 15, CACHED_BYTES = 24, CACHED_IDS = 9 };

/* A word takes the place of any other that has its slot. */
typedef struct {
    uint64_t text[CACHED_BYTES / sizeof(uint64_t)];
    uint16_t size_bytes, count;
    int32_t ids[CACHED_IDS];
} CachedWord;

struct TokenEncoder {
    CachedWord cache[1 << CACHE_BITS];
    const Tokenizer *tokenizer;
    NormalizerScratch normalizing;
    SplitterScratch splitting;
    WordScratch matching;
    GArray *ids;
};

static CachedWord *slot_of(TokenEncoder *encoder, const CachedWord *key) {
    uint64_t hash = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(key->text); i++)
        hash = (hash ^ hash >> 29 ^ key->text[i]) * 0x9e3779b97f4a7c15ULL;
    return &encoder->cache[hash >> (64 - CACHE_BITS)];
}

static void encode_anew(TokenEncoder *encoder, Text word) {
    const WordModel *model = &encoder->tokenizer->model;
    model->kind->encode(model, word, &encoder->matching, encoder->ids);
}

static void encode_short(TokenEncoder *encoder, Text word) {
    CachedWord key = {.size_bytes = (uint16_t)text_size(word)};
    memcpy(key.text, word.start, key.size_bytes);
    CachedWord *slot = slot_of(encoder, &key);
    guint before = encoder->ids->len;
    if (slot->size_bytes == key.size_bytes && memcmp(slot->text, key.text, sizeof key.text) == 0) {
        g_array_append_vals(encoder->ids, slot->ids, slot->count);
        return;
    }
    encode_anew(encoder, word);
    for (; key.count < encoder->ids->len - before && key.count < CACHED_IDS; key.count++)
        key.ids[key.count] = g_array_index(encoder->ids, int32_t, before + key.count);
    if (key.count == encoder->ids->len - before)
        *slot = key;
}

static void encode_word(Text word, void *encoder) {
    (text_size(word) <= CACHED_BYTES ? encode_short : encode_anew)(encoder, word);
}

/* What lies between the raw text's added tokens is normalised, and comes here again. */
static void encode_text(TokenEncoder *encoder, Text text, bool is_normalized, bool is_first) {
    const Tokenizer *tokenizer = encoder->tokenizer;
    Text match = text;
    for (const char *at = text.start; at < text.end; at = match.end, is_first = false) {
        int32_t id = added_tokens_find(tokenizer->added, is_normalized, text, at, &match);
        Text plain = {at, match.start};
        if (is_normalized)
            split_words(tokenizer->splitter, plain, is_first, &encoder->splitting);
        else
            encode_text(encoder, normalize(tokenizer->normalizer, plain, &encoder->normalizing),
                        true, is_first);
        if (id >= 0)
            g_array_append_val(encoder->ids, id);
    }
}

void token_encode(TokenEncoder *encoder, const char *text, size_t length, GArray *ids) {
    encoder->ids = ids;
    encode_text(encoder, (Text){text, text + length}, false, true);
}

TokenEncoder *token_encoder_new(const Tokenizer *tokenizer) {
    TokenEncoder *encoder = g_new0(TokenEncoder, 1);
    encoder->tokenizer = tokenizer;
    encoder->normalizing = normalizer_scratch_make();
    encoder->splitting = splitter_scratch_make(encode_word, encoder);
    return encoder;
}

void token_encoder_free(TokenEncoder *encoder) {
    if (!encoder)
        return;
    normalizer_scratch_clear(&encoder->normalizing);
    splitter_scratch_clear(&encoder->splitting);
    g_free(encoder->matching.memory);
    g_free(encoder);
}
