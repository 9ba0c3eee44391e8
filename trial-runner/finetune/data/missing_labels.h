/* Which cells of a column of single labels or scores stand for "no label". */
#pragma once

#include "trial-runner/finetune/data/class_names.h"
#include "trial-runner/finetune/data/spellings.h"

/* Sets each spelling's kind. An empty cell is missing, and so is NaN or NA among numbers. -1, or -,
 * is a mark unless it looks like one end of a scale. A name in `label_names` is always a label. */
void missing_labels_find(Spellings *spellings, const ClassNames *classes, Findings *findings);
/* The part of that which holds for lists too, where -1 and - are on no scale. */
void missing_labels_mark(Spellings *spellings, const ClassNames *classes);
