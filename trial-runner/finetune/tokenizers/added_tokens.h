/* Tokens such as [MASK] that are found in a text before it is cut into words. Some are looked for
 * in the raw text, and the others in the normalised one. */
#pragma once

#include "trial-runner/finetune/tokenizers/normalizer.h"
#include "trial-runner/finetune/tokenizers/vocabulary.h"

typedef struct AddedTokens AddedTokens;

/* From the "added_tokens" list. As in Transformers, a token keeps its id in the vocabulary, and the
 * others are appended to it in order; a later entry for a text replaces the options of an earlier.
 */
AddedTokens *added_tokens_new(const Json *list, Vocabulary *vocabulary,
                              const Normalizer *normalizer);
void added_tokens_free(AddedTokens *added);

/* -1 where there is none. */
int32_t added_token_id(const AddedTokens *added, const char *text);

/* The id of the first and longest token in `text` from `from` on, or -1. `match` takes in the
 * spaces that the token strips; with no token it is the empty end of the text. */
int32_t added_tokens_find(const AddedTokens *added, bool is_normalized, Text text, const char *from,
                          Text *match);
