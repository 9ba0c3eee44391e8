#include "trial-runner/finetune/data/describe.h"

#include <string.h>

#include "trial-runner/finetune/data/layout.h"
#include "trial-runner/finetune/data/source_text.h"
#include "trial-runner/finetune/data/trimming.h"

enum { MOST_CLASSES = 300 };

static void add_name(GPtrArray *names, const char *name) {
    char *trimmed = text_trimmed(name);
    if (*trimmed && !g_ptr_array_find_with_equal_func(names, trimmed, g_str_equal, NULL))
        g_ptr_array_add(names, trimmed);
    else
        g_free(trimmed);
}

/* Where the first row doesn't parse, table_parse says why. */
static void add_keys(GPtrArray *names, const char *text) {
    const char *start = text + strspn(text, " \t\r\n");
    gssize length = *start == '[' ? -1 : (gssize)strcspn(start, "\r\n");
    g_autoptr(Json) top = json_parse(start, length, &(Error){0});
    JSON_EACH (member, cJSON_IsArray(top) ? json_first(top) : top)
        if (member->string)
            add_name(names, member->string);
}

/* The header is the first row that has the usual number of fields. */
static void add_header(GPtrArray *names, const char *text) {
    FileLayout layout = layout_find(text, &(TableRequest){0});
    g_auto(Records) records;
    layout.dialect.padded = true;
    records_open(&records, layout.start, text + strlen(text), layout.line, layout.dialect);
    while (records_next(&records) == RECORD_READ && records.fields->len != layout.width)
        continue;
    for (guint i = 0; i < records.fields->len; i++)
        add_name(names, records.fields->pdata[i]);
}

static Json *describe_column(const DataTable *table, size_t column, const char *name) {
    g_autoptr(GHashTable) distinct = g_hash_table_new(g_str_hash, g_str_equal);
    size_t values = 0, bytes = 0, numbers = 0, flags = 0;
    for (size_t row = 0; row < table_rows(table); row++) {
        const char *cell = table_cell(table, row, column);
        if (!cell || !*cell)
            continue;
        char *end = NULL;
        double number = g_ascii_strtod(cell, &end);
        g_hash_table_add(distinct, (char *)cell);
        values++;
        bytes += strlen(cell);
        numbers += !*end;
        flags += !*end && (number == 0 || number == 1);
    }
    Json *facts = json_object();
    json_set_string(facts, "name", name);
    json_set_number(facts, "values", (double)values);
    json_set_number(facts, "distinct", g_hash_table_size(distinct));
    json_set_number(facts, "mean_bytes", (double)bytes / (double)MAX(values, 1));
    json_set_bool(facts, "numeric", numbers == values);
    json_set_bool(facts, "binary", values > 0 && flags == values);
    return facts;
}

/* No header has a number for a name, or a name that is common among its column's cells. */
static bool header_is_data(const DataTable *table, const GPtrArray *names) {
    for (guint i = 0; i < names->len; i++) {
        if (g_regex_match_simple("^-?[0-9][0-9.,]*$", names->pdata[i], 0, 0))
            return true;
        size_t same = 0;
        for (size_t row = 0; table && row < table_rows(table); row++)
            same += g_strcmp0(table_cell(table, row, i), names->pdata[i]) == 0;
        if (same > 0 && same * MOST_CLASSES >= table_rows(table))
            return true;
    }
    return false;
}

static void number_columns(GPtrArray *names, const char *text) {
    size_t width = layout_find(text, &(TableRequest){0}).width;
    g_ptr_array_set_size(names, 0);
    for (size_t i = 1; i <= width; i++)
        g_ptr_array_add(names, g_strdup_printf("%zu", i));
}

static DataTable *read_columns(const char *text, const char *path, const GPtrArray *names,
                               bool header, Error *error) {
    g_autofree Column *columns = g_new(Column, names->len);
    for (guint i = 0; i < names->len; i++)
        columns[i] = (Column){names->pdata[i], ""};
    return table_parse(text, path, &(TableRequest){columns, names->len, header}, error);
}

static DataTable *read_table(const char *text, const char *path, GPtrArray *names, bool *header,
                             Error *error) {
    bool json = table_is_json(text, path);
    (json ? add_keys : add_header)(names, text);
    if (!names->len)
        add_name(names, "text");
    g_autoptr(DataTable) table = read_columns(text, path, names, true, error);
    *header = json || !header_is_data(table, names);
    if (*header)
        return g_steal_pointer(&table);
    number_columns(names, text);
    return read_columns(text, path, names, false, error);
}

Json *describe_file(const char *path, Error *error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *text = source_text_read(path, NULL, error);
    bool header = true;
    g_autoptr(DataTable) table = text ? read_table(text, path, names, &header, error) : NULL;
    if (!table) {
        error_prefix(error, "%s", path);
        return NULL;
    }
    Json *description = json_object(), *columns = json_add(description, "columns", json_array());
    json_set_bool(description, "header", header);
    for (guint i = 0; i < names->len; i++)
        json_push(columns, describe_column(table, i, names->pdata[i]));
    return description;
}
