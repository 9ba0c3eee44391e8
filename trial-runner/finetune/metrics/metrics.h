/* The eval_* metrics, defined as scikit-learn, SciPy, sacreBLEU and rouge-score define them. Each
 * function adds its task's metrics to a JSON object. There is at least one row. */
#pragma once

#include "common/finetune_settings.h"

/* What a task reports, eval_loss included: its usual objective first, and NULL last. */
const char *const *metrics_names(Task task);

/* One non-finite value makes every metric NaN. */
typedef struct {
    const float *values; /* [rows][outputs] */
    size_t rows, outputs;
} Logits;

/* The first of the largest. */
size_t predicted_class(const float *logits, size_t outputs);

static inline bool label_is_predicted(float logit) {
    return logit > 0;
}

/* Macro averages are over the classes that are true or predicted for some row. */
void metrics_of_classes(Logits logits, const int32_t *classes, Json *metrics);
/* `truth` is 0 or 1, shaped as the logits. ROC AUC is micro-averaged, and NaN without both values.
 */
void metrics_of_labels(Logits logits, const float *truth, Json *metrics);
/* A correlation with a constant is NaN. */
void metrics_of_scores(Logits logits, const float *truth, Json *metrics);

typedef struct {
    const char *text;
    const char **references;
    size_t reference_count;
} Generation;

/* Texts are valid UTF-8. BLEU runs from 0 to 100, and the others from 0 to 1. */
void metrics_of_texts(const Generation *generations, size_t count, Json *metrics);
