/* What a tokenizer is made of, for this folder alone. A text passes the stages in this order. */
#pragma once

#include "trial-runner/finetune/tokenizers/added_tokens.h"
#include "trial-runner/finetune/tokenizers/splitter.h"
#include "trial-runner/finetune/tokenizers/tokenizer.h"
#include "trial-runner/finetune/tokenizers/word_model.h"

struct Tokenizer {
    AddedTokens *added;
    Normalizer *normalizer;
    Splitter *splitter;
    WordModel model;
    TokenTemplate layouts;
    bool closes_up_punctuation; /* in decoded text */
};

/* From what folder.h reads. It changes `description`. */
Tokenizer *tokenizer_build(Json *description, const Json *settings, const char *vocabulary,
                           Error *error);
