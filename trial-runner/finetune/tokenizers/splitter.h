/* The "pre_tokenizer" of tokenizer.json: steps that cut a text into words. A byte-level step leaves
 * the bytes as they are, since BPE here works on them directly. */
#pragma once

#include "trial-runner/finetune/tokenizers/pattern.h"
#include "trial-runner/finetune/tokenizers/steps.h"

typedef struct Splitter Splitter;

Splitter *splitter_new(const Json *description, Error *error);
void splitter_free(Splitter *splitter);
bool splitter_is_byte_level(const Splitter *splitter);

/* The word isn't empty, and is good only during the call. */
typedef void WordSink(Text word, void *context);

/* One thread's working memory, and where its words go. */
typedef struct {
    WordSink *sink;
    void *context;
    GString *buffers[MAX_STEPS];
    PatternScratch *match;
} SplitterScratch;

SplitterScratch splitter_scratch_make(WordSink *sink, void *context);
void splitter_scratch_clear(SplitterScratch *scratch);

/* `is_first` says that nothing of the whole input comes before `text`. */
void split_words(const Splitter *splitter, Text text, bool is_first, SplitterScratch *scratch);
