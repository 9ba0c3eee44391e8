/* What a Split maps, for the other files of this folder. */
#pragma once

#include "trial-runner/finetune/data/dataset.h"
#include "trial-runner/finetune/data/store.h"

struct SplitFile {
    Sections rows_file, tokens_file;
    const StoredRow *rows;
    const int32_t *label_ids, *token_ids;
    const uint64_t *token_starts;
    const TokensHeader *header;
    size_t max_length, max_target_length;
    Task task;
    int outputs;
};

/* dataset_open, for a `prepared` folder under any name. */
Dataset *dataset_open_in(const char *prepared, const FinetuneSettings *settings, Error *error);

const char *split_text(const Split *split, size_t row, TextRole role);
/* With special tokens, before any cut. */
size_t split_uncut_input_length(const Split *split, size_t row);
size_t split_uncut_target_length(const Split *split, size_t row);
