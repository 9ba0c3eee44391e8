/* The classes of characters that BERT's normaliser and splitter go by. The `tokenizers` library
 * takes them from an old edition of Unicode, so utf8proc's would give other ids. */
#pragma once

#include "trial-runner/finetune/tokenizers/unicode.h"

bool is_chinese(int32_t c);
/* A non-spacing mark. */
bool is_accent(int32_t c);
/* A control, format or private character, or U+FFFD; but not a tab or a line's end. */
bool is_unwanted(int32_t c);
/* ASCII's symbols count too. */
bool is_punctuation(int32_t c);
