/* The columns that a search needs from one CSV, TSV or JSON Lines file. Cells are kept as written:
 * no text stands for a missing value, and whatever isn't a row is counted. */
#pragma once

#include <stdint.h>

#include "common/finetune_settings.h"

typedef struct {
    const char *name;  /* without a header, a number from 1 */
    const char *field; /* the spec key that asks for it */
} Column;

typedef struct {
    const Column *columns;
    size_t column_count;
    bool header;
    char delimiter; /* 0 to work it out */
    Quoting quoting;
} TableRequest;

typedef struct {
    size_t count;
    uint32_t first_line;
} Tally;

typedef struct {
    size_t columns;
    GPtrArray *cells; /* row by row; NULL for a JSON null or a missing key */
    GArray *lines;    /* uint32_t: where each row starts */
    GStringChunk *text;
    char delimiter; /* 0 for JSON */
    bool unquoted;  /* quotation marks were read as plain text */
    Tally title_lines, empty_rows, repeated_headers;
} DataTable;

/* `text` comes from source_text.h, and `path` only hints at the format. Errors are ERROR_INPUT, and
 * have a field where a column is at fault. */
DataTable *table_parse(const char *text, const char *path, const TableRequest *request,
                       Error *error);
bool table_is_json(const char *text, const char *path);
void table_free(DataTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DataTable, table_free)

static inline size_t table_rows(const DataTable *table) {
    return table->lines->len;
}

static inline const char *table_cell(const DataTable *table, size_t row, size_t column) {
    return table->cells->pdata[row * table->columns + column];
}

static inline uint32_t table_line(const DataTable *table, size_t row) {
    return g_array_index(table->lines, uint32_t, row);
}

static inline void tally_add(Tally *tally, uint32_t line) {
    if (tally->count++ == 0)
        tally->first_line = line;
}

/* For the readers. table_add_row copies the cells, and fails only at the limit on their number. */
DataTable *table_new(size_t columns);
bool table_add_row(DataTable *table, const char *const *cells, uint32_t line, Error *error);
