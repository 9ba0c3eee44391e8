/* Whether, and how, a label column holds several labels in a cell. */
#pragma once

#include "trial-runner/finetune/data/spellings.h"

typedef struct {
    bool is_list;
    char separator;      /* between the items of a cell without brackets */
    size_t vector_width; /* above 0 where every cell is a list of that many 0s and 1s */
} ListForm;

/* `used` comes from spellings_in_use. With TASK_AUTO the cells decide, and cells such as 4,27 that
 * could as well be numbers with a decimal comma are refused. */
bool list_form_find(const GPtrArray *used, Task problem_type, ListForm *form, Error *error);
/* A cell's labels as new strings. Those of a vector are the places of its 1s. */
GPtrArray *list_form_items(const ListForm *form, const char *cell);
