/* The model that trials start from, as `prepare` checks and fetches it. Errors name the model. */
#pragma once

#include "trial-runner/finetune/channel/channel.h"
#include "trial-runner/finetune/data/corpus.h"
#include "trial-runner/finetune/models/config.h"
#include "trial-runner/finetune/tokenizers/tokenizer.h"

typedef struct {
    const char *name; /* as the spec gives it */
    char *folder;     /* NULL for `scratch` */
    ModelConfig config;
    Tokenizer *tokenizer;
} BaseModel;

/* Fetches a description and a tokenizer, but no weights, and refuses a model that can't do the
 * corpus's task. `scratch` is made from the training texts, in `variant_folder`/model. Clear
 * `model` afterwards, whatever the result. */
bool base_model_open(BaseModel *model, const char *name, const char *workdir, const Corpus *corpus,
                     const char *variant_folder, Error *error);
void base_model_clear(BaseModel *model);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BaseModel, base_model_clear)

/* Checks the weights against the description and `labels`, as checkpoint_check takes them. Without
 * a channel it downloads nothing, and checks only the weights of a folder of the user's. */
bool base_model_check_weights(const char *name, const char *workdir, const char *const *labels,
                              Channel *channel, Findings *findings, Error *error);
