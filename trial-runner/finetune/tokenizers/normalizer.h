/* The "normalizer" of tokenizer.json: steps that each rewrite a text. */
#pragma once

#include "common/json.h"
#include "trial-runner/finetune/tokenizers/pattern.h"

typedef struct Normalizer Normalizer;

/* NULL or null describes one that changes nothing. */
Normalizer *normalizer_new(const Json *description, Error *error);
void normalizer_free(Normalizer *normalizer);

/* One thread's working memory. */
typedef struct {
    GString *buffers[2];
    PatternScratch *match;
} NormalizerScratch;

NormalizerScratch normalizer_scratch_make(void);
void normalizer_scratch_clear(NormalizerScratch *scratch);

/* The result is good until the scratch is used again. */
Text normalize(const Normalizer *normalizer, Text text, NormalizerScratch *scratch);
