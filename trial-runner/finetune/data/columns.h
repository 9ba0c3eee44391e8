/* Finds the columns that a spec names among those of a file. */
#pragma once

#include "trial-runner/finetune/data/table.h"

enum { COLUMN_ABSENT = -1, COLUMN_TWICE = -2 };

/* Gives each requested column its place in `names`, or one of the values above, and returns how
 * many the file has. A name spelled exactly wins over one that differs in case or spacing. */
size_t columns_match(const TableRequest *request, const GPtrArray *names, int *places);
/* The same, but refuses a column without a place, listing those that exist. */
bool columns_require(const TableRequest *request, const GPtrArray *names, int *places,
                     Error *error);
/* The places of numbered columns, in rows of `width` fields. */
bool columns_number(const TableRequest *request, size_t width, int *places, Error *error);
