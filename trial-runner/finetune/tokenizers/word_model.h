/* The "model" of tokenizer.json, which turns one word into tokens, and tokens back into text. */
#pragma once

#include "trial-runner/finetune/tokenizers/vocabulary.h"

typedef struct WordModel WordModel;

/* One thread's working memory. It starts as zeros, and g_free frees `memory`. */
typedef struct {
    void *memory;
    size_t size_bytes;
} WordScratch;

/* What it held before is lost. */
void *scratch_reserve(WordScratch *scratch, size_t size_bytes);

typedef struct {
    const char *type;
    /* The vocabulary is already read. */
    bool (*read)(WordModel *model, const Json *description, Error *error);
    /* Appends to `ids`. */
    void (*encode)(const WordModel *model, Text word, WordScratch *scratch, GArray *ids);
    void (*decode)(const WordModel *model, const char *token, bool is_first, GString *out);
} WordModelKind;

extern const WordModelKind WORDPIECE, BYTE_BPE, UNIGRAM;

struct WordModel {
    const WordModelKind *kind;
    Vocabulary vocabulary;
    int32_t unknown; /* -1 for a BPE model without one */
    struct {
        char prefix[8];
        int32_t prefix_node;
        int64_t max_word_chars;
    } wordpiece;
    struct {
        PairTable merges;
        int32_t byte_tokens[256];
    } bpe;
    struct {
        double unknown_score;
    } unigram;
};

/* By its "type"; or, in a file too old to have one, by its other keys. NULL for any other. */
const WordModelKind *word_model_kind(const Json *description);
/* `model` starts as zeros. Clear it even after a failure. */
bool word_model_read(WordModel *model, const Json *description, Error *error);
void word_model_clear(WordModel *model);

/* Takes back the spaces that splitting at punctuation put in, from byte `start` on. */
void close_up_punctuation(GString *text, size_t start);
