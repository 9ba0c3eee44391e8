/* CSV and TSV files, as programs write them and as people save, type and join them. */
#pragma once

#include "trial-runner/finetune/data/table.h"

DataTable *delimited_parse(const char *text, const TableRequest *request, Error *error);
