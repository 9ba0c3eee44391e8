/* The files of a model's folder: what they are called, and how they are opened. */
#pragma once

#include "common/json.h"

/* Each list is in order of preference, and ends in NULL. */
extern const char *const WEIGHT_FILES[];
extern const char *const VOCABULARY_FILES[];
/* All optional. The first is tokenizer_config.json, which has replaced the others. */
extern const char *const TOKENIZER_SETTINGS_FILES[];

bool model_has_file(const char *folder, const char *name);
/* The first of `names` that the folder holds, or NULL. */
const char *model_first_file(const char *folder, const char *const *names);
/* The other file that a vocabulary needs, or NULL. */
const char *model_vocabulary_partner(const char *name);

/* Read-only. An unreadable or empty file, or a Git LFS pointer, is ERROR_INPUT. */
GBytes *model_file_map(const char *path, Error *error);

/* The files that hold the weights: `name` itself, or the shards that it lists if it is an index. */
GStrv model_weight_shards(const char *folder, const char *name, Error *error);
