#pragma once

#include "trial-runner/finetune/tokenizers/tokenizer.h"

/* Encodes, assembles and decodes the text, and aborts on an id that is outside the vocabulary. */
void round_trip(const Tokenizer *tokenizer, TokenEncoder *encoder, const char *text, size_t length);
