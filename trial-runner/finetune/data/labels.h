/* Works out the task from one label column, and what each of its cells means. */
#pragma once

#include "trial-runner/finetune/data/findings.h"
#include "trial-runner/finetune/data/spellings.h"

typedef struct {
    Task task;
    GPtrArray *names; /* of the classes or labels; empty for the other tasks */
    GArray *ids;      /* int32_t: the runs that Answers point to, each in rising order */
} Labels;

/* Sets the task, adds to the names and ids, and gives each spelling its kind and answer. */
bool labels_interpret(Labels *labels, Spellings *spellings, const FinetuneSettings *settings,
                      const char *workdir, Findings *findings, Error *error);
