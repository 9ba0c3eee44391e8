/* Reads a SentencePiece Unigram model, which is a protocol buffer. */
#pragma once

#include "common/json.h"

/* Its pieces, control tokens and character map, in the form of tokenizer.json. */
Json *sentencepiece_describe(const uint8_t *bytes, size_t size, Error *error);
/* Appends to such a description's "vocab". */
void sentencepiece_add_piece(Json *vocab, const char *text, double score);
