/* JSON Lines with an object a line, or one JSON array of objects. A value that isn't a string
 * becomes its JSON text, so labels are read the same way as from CSV. */
#pragma once

#include "trial-runner/finetune/data/table.h"

DataTable *json_rows_parse(const char *text, const TableRequest *request, Error *error);
