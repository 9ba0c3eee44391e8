/* A model's outputs on a split: scored, and written down for the user. */
#pragma once

#include "trial-runner/finetune/data/dataset.h"

typedef struct {
    double loss;
    const float *logits; /* [rows][outputs], in the split's order; NULL for text to text */
    char **texts;        /* text to text: what was generated for each of `input_rows` */
} Predictions;

/* eval_loss and the task's other eval_* metrics. A non-finite logit makes them all NaN. */
Json *predictions_score(const Dataset *dataset, const Split *split, const Predictions *predictions);
/* Writes predictions.jsonl into `folder`: each row's line, input, label and prediction. */
bool predictions_write(const Dataset *dataset, const Split *split, const Predictions *predictions,
                       const char *folder, Error *error);
