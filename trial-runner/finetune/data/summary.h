/* Describes a corpus to the user, and warns of what would make its scores mislead. */
#pragma once

#include "trial-runner/finetune/data/corpus.h"

/* Refuses labels that nothing could be learned from, or that differ between the files. */
bool summary_add(const Corpus *corpus, Findings *findings, Error *error);
/* "classification", "text to text"... */
const char *task_words(Task task);
