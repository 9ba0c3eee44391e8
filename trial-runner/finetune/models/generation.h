/* Generates from an encoder-decoder, one token a step, with a key-value cache. */
#pragma once

#include "trial-runner/finetune/models/beams.h"
#include "trial-runner/finetune/models/model.h"

/* For each of the batch's inputs, a GArray of its int32_t tokens: with the end token, if one came
 * in time, and without the start token. */
GPtrArray *model_generate(Model *model, const Batch *batch, const Decoding *decoding, Error *error);
