/* The tokens of a model, by id and by text. */
#pragma once

#include "common/json.h"
#include "trial-runner/finetune/tokenizers/trie.h"

typedef struct {
    const char *text; /* NULL where an id names no token */
    double score;
    bool is_special;
} Token;

typedef struct {
    GArray *tokens; /* of Token; the added ones come last */
    GStringChunk *texts;
    Trie trie; /* the model's own tokens, without the added ones */
} Vocabulary;

/* From a model's "vocab": {text: id} or [[text, score]]. Clear it even after a failure. */
bool vocabulary_read(Vocabulary *vocabulary, const Json *vocab, Error *error);
void vocabulary_clear(Vocabulary *vocabulary);

/* Gives the text the next id, and leaves the trie alone. */
int32_t vocabulary_append(Vocabulary *vocabulary, const char *text);

static inline Token *vocabulary_token(const Vocabulary *vocabulary, int32_t id) {
    return &g_array_index(vocabulary->tokens, Token, id);
}
