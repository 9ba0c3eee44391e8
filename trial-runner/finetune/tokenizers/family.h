/* Transformers' tokenizer classes. For one that it knows, Transformers takes only the vocabulary,
 * the added tokens and the character map from the files, and builds every stage from the class and
 * tokenizer_config.json. For any other it follows tokenizer.json. So do we. */
#pragma once

#include "common/json.h"

/* The class that a config.json's model_type implies, or NULL. */
const char *family_class_of(const char *model_type);

/* Completes the description that the file `vocabulary` gave, and its "added_tokens". */
bool family_complete(Json *description, const Json *settings, const char *vocabulary, Error *error);
