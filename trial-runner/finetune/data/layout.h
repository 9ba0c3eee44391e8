/* Works out from the top of a delimited file what separates its fields and where its rows start. */
#pragma once

#include "trial-runner/finetune/data/records.h"
#include "trial-runner/finetune/data/table.h"

typedef struct {
    Dialect dialect;
    const char *start; /* the header, or the first row of a file without one */
    uint32_t line;
    size_t width; /* the usual number of fields */
} FileLayout;

/* The header is the first line that has the most requested names, under any delimiter. Where no
 * line has any, or there is no header, the delimiter is the one that gives the most even rows. */
FileLayout layout_find(const char *text, const TableRequest *request);
