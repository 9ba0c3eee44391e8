/* Reads the "post_processor" of tokenizer.json. */
#pragma once

#include "trial-runner/finetune/tokenizers/added_tokens.h"
#include "trial-runner/finetune/tokenizers/template.h"

/* Fills both layouts, each with every text once and only ids under
 * `token_count`. A "cls" or "sep" with no id is looked up in `added`. */
bool template_read(TokenTemplate *layouts, const Json *description, const AddedTokens *added,
                   size_t token_count, Error *error);
