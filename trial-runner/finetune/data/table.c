#include "trial-runner/finetune/data/table.h"

#include <string.h>

#include "trial-runner/finetune/data/delimited.h"
#include "trial-runner/finetune/data/json_rows.h"

enum { TEXT_CHUNK_BYTES = 1 << 16, MOST_CELLS = 1000000000 };

DataTable *table_new(size_t columns) {
    DataTable *table = g_new(DataTable, 1);
    *table = (DataTable){.columns = columns,
                         .cells = g_ptr_array_new(),
                         .lines = g_array_new(false, false, sizeof(uint32_t)),
                         .text = g_string_chunk_new(TEXT_CHUNK_BYTES)};
    return table;
}

void table_free(DataTable *table) {
    g_ptr_array_unref(table->cells);
    g_array_unref(table->lines);
    g_string_chunk_free(table->text);
    g_free(table);
}

bool table_add_row(DataTable *table, const char *const *cells, uint32_t line, Error *error) {
    if (table->cells->len + table->columns > MOST_CELLS)
        return error_set(error, ERROR_INPUT,
                         "line %u: the limit is a billion cells; search on a sample", line);
    for (size_t i = 0; i < table->columns; i++)
        g_ptr_array_add(table->cells,
                        cells[i] ? g_string_chunk_insert(table->text, cells[i]) : NULL);
    g_array_append_val(table->lines, line);
    return true;
}

bool table_is_json(const char *text, const char *path) {
    static const char *const names[] = {".jsonl", ".ndjson", ".json", NULL};
    static const char *const others[] = {".csv", ".tsv", NULL};
    const char *dot = strrchr(path, '.');
    g_autofree char *extension = g_ascii_strdown(dot ? dot : "", -1);
    return g_strv_contains(names, extension) ||
           (text[strspn(text, " \t\r\n")] == '{' && !g_strv_contains(others, extension));
}

DataTable *table_parse(const char *text, const char *path, const TableRequest *request,
                       Error *error) {
    if (!text[strspn(text, " \t\r\n")]) {
        error_set(error, ERROR_INPUT, "the file is empty");
        return NULL;
    }
    return table_is_json(text, path) ? json_rows_parse(text, request, error)
                                     : delimited_parse(text, request, error);
}
