/* The trainer's `train` and `score` modes: "The built-in trainer" in docs/protocols.md. The caller
 * sends the failure for an Error. */
#pragma once

#include "trial-runner/finetune/channel/channel.h"

/* Trains until the course ends, patience runs out, or the runner says to stop or pause. */
bool train_trial(const char *search_dir, Channel *channel, Error *error);
/* Evaluates FTHPO_MODEL_DIR on the test split. */
bool score_model(const char *search_dir, Channel *channel, Error *error);
