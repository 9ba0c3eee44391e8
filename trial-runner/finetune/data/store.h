/* The layout of SEARCH_DIR/prepared. Settings that shape the data name two levels of folders, so
 * that models share one copy of the rows:
 *
 *   ROWS/{train,validation,test}.rows
 *   ROWS/TOKENS/{train,validation,test}.tokens, dataset.json, and for `scratch` its model/ */
#pragma once

#include "trial-runner/finetune/data/corpus.h"
#include "trial-runner/finetune/data/sections.h"
#include "trial-runner/finetune/tokenizers/template.h"

enum {
    ROWS_EXAMPLES,   /* a StoredRow each */
    ROWS_LABEL_IDS,  /* int32_t */
    ROWS_TEXTS,      /* each row's TEXT_COUNT strings, end to end */
    ROWS_INPUT_ROWS, /* uint32_t: the first row of each distinct input */
    ROWS_SECTIONS
};

typedef struct {
    uint64_t text_start;
    Answer answer;
    uint32_t line;
    uint32_t input; /* its place in ROWS_INPUT_ROWS */
} StoredRow;

enum {
    TOKENS_IDS,    /* int32_t, with no special tokens and uncut */
    TOKENS_STARTS, /* uint64_t: TEXT_COUNT for each row, and then the end */
    TOKENS_HEADER, /* a TokensHeader */
    TOKENS_SECTIONS
};

typedef struct {
    uint64_t longest_target; /* with special tokens */
    TokenTemplate template;
    int32_t is_pair;
} TokensHeader;

/* The folders' names, and a part's file in one. The caller frees each. */
char *store_rows_key(const FinetuneSettings *settings);
char *store_tokens_key(const FinetuneSettings *settings);
char *store_path(const char *folder, DataPart part, const char *extension);

bool store_write_rows(const Corpus *corpus, DataPart part, const char *folder, Error *error);
