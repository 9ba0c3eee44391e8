/* Reads a folder's tokenizer files, whichever they are, as JSON. */
#pragma once

#include "common/json.h"

/* tokenizer_config.json, or an empty object without one. Where it names no "tokenizer_class", that
 * is taken from config.json. */
Json *folder_read_config(const char *folder, Error *error);

/* The same, with what the older special_tokens_map.json and added_tokens.json say. The latter
 * becomes "added_token_ids". */
Json *folder_read_settings(const char *folder, Error *error);

/* The name of the vocabulary's file; NULL, with the error, where there is none. */
const char *folder_vocabulary(const char *folder, Error *error);

/* That file in the form of tokenizer.json. Any other fills in only part of it. */
Json *folder_read_description(const char *folder, const char *vocabulary, Error *error);
/* What a vocab.txt with this array of strings for its lines would give. */
Json *folder_describe_words(const Json *words);
