/* What `train` and `score` both start from: the settings, the prepared data and a model on a
 * device. */
#pragma once

#include "trial-runner/finetune/channel/channel.h"
#include "trial-runner/finetune/data/dataset.h"
#include "trial-runner/finetune/models/model.h"
#include "trial-runner/finetune/tokenizers/tokenizer.h"

typedef struct {
    Channel *channel;
    FinetuneSettings settings;
    uint64_t seed;
    Dataset *dataset;
    Kernels *kernels;
    Model *model;
    Tokenizer *tokenizer; /* for text to text alone */
} Trial;

/* Lays FTHPO_PARAMS over the search's settings. Without `model_folder` it opens the pretrained
 * model. Clear it afterwards, whatever the result. */
bool trial_open(Trial *trial, const char *search_dir, const char *model_folder, Channel *channel,
                Error *error);
void trial_clear(Trial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

/* A number that the runner put in the environment. */
double trial_variable(const char *name, double fallback);

/* Past this many tokens at once, the device gains no more speed, and only memory grows. */
int trial_token_budget(const Trial *trial);

/* The task's loss, as a mean over examples of this shape. */
Goal trial_goal(const Trial *trial, size_t sequences, size_t target_tokens);
