/* Proposes what each of a data file's columns is for. */
#pragma once

#include "common/json.h"

/* `columns` is the list from `fthpo-trainer describe`. Fills in `text`, and `label` or `target`,
 * where `roles` lacks them, and checks those that it has. */
bool columns_assign(const Json *columns, Json *roles, Error *error);
/* Their names, with commas between. */
char *columns_list(const Json *columns);
