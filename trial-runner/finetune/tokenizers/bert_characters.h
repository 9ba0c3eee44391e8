/* The classes of characters that BERT's normaliser and splitter go by. */
#pragma once

#include "trial-runner/finetune/tokenizers/unicode.h"

bool is_chinese(int32_t c);
/* A non-spacing mark. */
bool is_accent(int32_t c);
/* A control, format or private character, or U+FFFD; but not a tab or a line's end. */
bool is_unwanted(int32_t c);
/* ASCII's symbols count too. */
bool is_punctuation(int32_t c);
