/* The prepared data, as a trial maps it. Opening costs no time per row. Nothing here changes after
 * dataset_open, so any thread may read it. */
#pragma once

#include <stdint.h>

#include "common/finetune_settings.h"

typedef struct SplitFile SplitFile;

typedef struct {
    size_t rows;
    /* Rows with equal inputs are one generation with several references. These are the first row of
     * each distinct input, in order. */
    size_t input_count;
    const uint32_t *input_rows;
    int longest_target; /* an upper bound on split_target_length */
    SplitFile *file;
} Split;

typedef struct {
    Task task;
    /* Logits a row: the classes, or the labels, or 1 for regression. 0 for text to text. */
    int outputs;
    char **label_names; /* `outputs` of them, then NULL */
    char *objective;    /* the metric that ranks this search */
    /* Holds config.json, the tokenizer's files and, but for `scratch`, the weights. */
    char *model_folder;
    int max_length;                /* in force, with the default and the model's limit applied */
    Split train, validation, test; /* test has no rows without `test:` */
} Dataset;

/* Maps the variant that `prepare` made for these settings, and applies their lengths. */
Dataset *dataset_open(const char *search_dir, const FinetuneSettings *settings, Error *error);
void dataset_free(Dataset *dataset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dataset, dataset_free)

/* Tokens in a row's input: special tokens included, cut to max_length, and never 0. */
int split_input_length(const Split *split, size_t row);
/* Writes that many ids and token types, and returns the count. `types` may be NULL. */
int split_input(const Split *split, size_t row, int32_t *ids, int32_t *types);

/* Classification: the row's class. */
int32_t split_class(const Split *split, size_t row);
/* Multi-label and regression: writes `outputs` values, each 0 or 1, or the one score. */
void split_values(const Split *split, size_t row, float *values);
/* Multi-label: adds to each label's count the rows that have it. */
void split_count_labels(const Split *split, size_t *counts);
/* Text to text: the target, cut to max_target_length, with its end token and no start token. */
int split_target_length(const Split *split, size_t row);
int split_target(const Split *split, size_t row, int32_t *ids);
