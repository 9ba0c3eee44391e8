/* SentencePiece's precompiled normalisation: a double-array trie from texts to their replacements.
 * It is applied as the `tokenizers` library does, one grapheme cluster at a time. */
#pragma once

#include "common/error.h"
#include "trial-runner/finetune/tokenizers/unicode.h"

typedef struct Charsmap Charsmap;

Charsmap *charsmap_new(const char *base64, Error *error);
void charsmap_free(Charsmap *map);

void charsmap_apply(const Charsmap *map, Text text, GString *out);
