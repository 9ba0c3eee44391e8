/* The different cells of a label column. The task and the classes are worked out from these, so
 * that work doesn't grow with the rows. */
#pragma once

#include "trial-runner/finetune/data/source.h"

/* What a model should give for one row. */
typedef struct {
    uint32_t first_label, label_count; /* a run of a corpus's label_ids */
    double score;
} Answer;

typedef enum { SPELLING_LABEL, SPELLING_MISSING, SPELLING_MARK } SpellingKind;

typedef struct {
    char *text; /* trimmed */
    size_t rows, train_rows;
    const Source *source; /* where it is first seen */
    uint32_t line;
    SpellingKind kind; /* the mark is -1 or -, where that stands for "no label" */
    Answer answer;
} Spelling;

typedef struct {
    GPtrArray *all; /* in order of appearance */
    GHashTable *by_cell;
    size_t train_rows;
} Spellings;

/* Borrows the tables' cells. Every kind is SPELLING_LABEL. */
Spellings spellings_gather(const Sources *sources);
void spellings_clear(Spellings *spellings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Spellings, spellings_clear)

#define EACH_SPELLING(spelling, list)                                                              \
    for (Spelling **at_ = (Spelling **)(list)->pdata, *(spelling) = NULL;                          \
         at_ && at_ < (Spelling **)(list)->pdata + (list)->len && ((spelling) = *at_); at_++)

/* The spellings whose kind is SPELLING_LABEL and that aren't empty. The caller frees the array. */
GPtrArray *spellings_in_use(const Spellings *spellings);
