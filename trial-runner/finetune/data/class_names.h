/* The classes or labels of a task, and which one a spelling means. 1 and 1.0 are one class, and so
 * are two words that differ only in case, unless `label_names` lists both. */
#pragma once

#include "trial-runner/finetune/data/findings.h"

typedef struct {
    GPtrArray *names;
    GHashTable *by_name, *by_key;
    bool given;   /* by `label_names`, which closes the list */
    bool indexed; /* then a whole number is a place in that list */
} ClassNames;

/* `setting` is `label_names`, or NULL. Clear `classes` afterwards, whatever the result. */
bool class_names_open(ClassNames *classes, const Json *setting, const char *workdir, Error *error);
void class_names_clear(ClassNames *classes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ClassNames, class_names_clear)

/* Adds a class unless it is known, or the list is closed. */
void class_names_add(ClassNames *classes, const char *spelling, Findings *findings);
/* Puts added classes in order: numbers by size, then words by their bytes. */
void class_names_sort(ClassNames *classes);
/* -1 for none. */
int class_names_find(const ClassNames *classes, const char *spelling);
