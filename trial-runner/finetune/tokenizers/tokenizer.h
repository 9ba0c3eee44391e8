/* Text to token ids, as Transformers gives them: WordPiece, byte-level BPE and Unigram.
 *
 * Encoding adds no special tokens and cuts nothing, so each text is encoded once. A TokenTemplate
 * then makes the model's input from those ids, for any max_length. */
#pragma once

#include <stdint.h>

#include "common/error.h"
#include "trial-runner/finetune/tokenizers/template.h"

/* Never changes once made, so threads may share one. */
typedef struct Tokenizer Tokenizer;

/* Reads tokenizer.json; or else vocab.txt, vocab.json with merges.txt, or a SentencePiece model.
 * Missing, malformed and unsupported files are ERROR_INPUT, and the message names the file. */
Tokenizer *tokenizer_load(const char *folder, Error *error);
/* An uncased BERT tokenizer of at most `max_size` tokens (100 or more), learned from the texts.
 * The same texts give the same ids. [PAD] is 0. */
Tokenizer *tokenizer_learn(const char *const *texts, size_t count, size_t max_size);
void tokenizer_free(Tokenizer *tokenizer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tokenizer, tokenizer_free)

/* One more than the largest id. */
size_t tokenizer_size(const Tokenizer *tokenizer);
const TokenTemplate *tokenizer_template(const Tokenizer *tokenizer);

/* One thread's working memory, with a cache of the words that it has met. Keep one for many texts.
 * The tokenizer must outlive it. */
typedef struct TokenEncoder TokenEncoder;

TokenEncoder *token_encoder_new(const Tokenizer *tokenizer);
void token_encoder_free(TokenEncoder *encoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TokenEncoder, token_encoder_free)

/* Appends to `ids`, an array of int32_t. The text is valid UTF-8, and may hold NUL. */
void token_encode(TokenEncoder *encoder, const char *text, size_t length, GArray *ids);

/* The text of the ids, as `decode` with skip_special_tokens gives it. Ids
 * that name no token are skipped. The caller frees it. */
char *tokenizer_decode(const Tokenizer *tokenizer, const int32_t *ids, size_t count);

/* Both write into an existing folder the files that tokenizer_load and AutoTokenizer read: of a
 * tokenizer from tokenizer_learn, and of another folder's. */
bool tokenizer_save_learned(const Tokenizer *tokenizer, const char *folder, Error *error);
bool tokenizer_copy_files(const char *from_folder, const char *to_folder, Error *error);
