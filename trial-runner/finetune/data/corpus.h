/* A search's examples: read, labelled and split, but not yet tokenised. */
#pragma once

#include "trial-runner/finetune/data/labels.h"

typedef enum { TEXT_FIRST, TEXT_SECOND, TEXT_TARGET, TEXT_COUNT } TextRole;

typedef struct {
    const char *texts[TEXT_COUNT]; /* empty where the task has none */
    Answer answer;
    uint32_t line;
} Example;

typedef struct {
    Sources sources;
    Labels labels;
    GArray *examples[PART_COUNT]; /* each in its file's order */
} Corpus;

/* Borrows from `settings`. Errors are ERROR_INPUT, with a field. */
Corpus *corpus_load(const FinetuneSettings *settings, const char *workdir, uint64_t seed,
                    Findings *findings, Error *error);
void corpus_free(Corpus *corpus);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Corpus, corpus_free)

static inline const Example *example_at(const GArray *examples, size_t row) {
    return &g_array_index(examples, Example, row);
}

static inline int32_t example_label(const Labels *labels, const Example *example, size_t which) {
    return g_array_index(labels->ids, int32_t, example->answer.first_label + which);
}
