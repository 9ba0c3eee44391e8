/* A model's loss, predictions and metrics on a split. The loss has no label smoothing, so that
 * trials which differ in it can be compared. Text comes from real generation. */
#pragma once

#include "trial-runner/finetune/data/predictions.h"
#include "trial-runner/finetune/models/beams.h"
#include "trial-runner/finetune/training/trial.h"

typedef struct {
    Predictions predictions;
    Json *metrics;
} Evaluation;

/* Clear it afterwards, whatever the result. */
bool evaluate(const Trial *trial, const Split *split, Evaluation *evaluation, Error *error);
void evaluation_clear(Evaluation *evaluation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Evaluation, evaluation_clear)

/* How a text-to-text trial generates. */
Decoding trial_decoding(const Trial *trial);
