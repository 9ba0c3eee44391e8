/* Gathers the added tokens that a tokenizer's files name in their several ways. */
#pragma once

#include "common/json.h"

/* In the order in which Transformers gives ids to those that the vocabulary lacks. */
typedef enum {
    SPECIAL_BOS,
    SPECIAL_EOS,
    SPECIAL_UNK,
    SPECIAL_SEP,
    SPECIAL_PAD,
    SPECIAL_CLS,
    SPECIAL_MASK,
    SPECIAL_COUNT,
} SpecialRole;

/* `defaults` has a text or NULL for each role, and may be NULL itself. */
const char *special_token_text(const Json *settings, SpecialRole role, const char *const *defaults);

/* Appends a special token to a list of added tokens. */
Json *special_token_add(Json *list, const char *text);

/* Makes the description's "added_tokens" the whole list, in the order of their ids. */
void special_tokens_complete(Json *description, const Json *settings, const char *const *defaults);
