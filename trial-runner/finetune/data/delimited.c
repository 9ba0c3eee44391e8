#include "trial-runner/finetune/data/delimited.h"

#include <string.h>

#include "trial-runner/finetune/data/columns.h"
#include "trial-runner/finetune/data/layout.h"
#include "trial-runner/finetune/data/trimming.h"

typedef struct {
    const TableRequest *request;
    Records records;
    DataTable *table;
    size_t width;
    int *places;
    const char **cells;
    char *first_name; /* of a requested column, as the header spells it; NULL until that is read */
} Reading;

static void reading_clear(Reading *reading) {
    records_close(&reading->records);
    g_clear_pointer(&reading->table, table_free);
    g_free(reading->places);
    g_free(reading->cells);
    g_free(reading->first_name);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

static bool take_header(Reading *reading, Error *error) {
    const GPtrArray *names = reading->records.fields;
    if (!columns_require(reading->request, names, reading->places, error))
        return false;
    g_free(reading->first_name);
    reading->first_name = text_trimmed(names->pdata[reading->places[0]]);
    reading->width = names->len;
    return true;
}

/* A joined file's later headers may have the columns in another order. */
static bool repeats_header(const Reading *reading) {
    const GPtrArray *fields = reading->records.fields;
    size_t length = strlen(reading->first_name);
    for (size_t i = 0; i < fields->len; i++) {
        const char *field = (char *)fields->pdata[i] + strspn(fields->pdata[i], " ");
        if (g_ascii_strncasecmp(field, reading->first_name, length) == 0 &&
            !field[length + strspn(field + length, " ")]) {
            g_autofree int *places = g_new(int, reading->request->column_count);
            return columns_match(reading->request, fields, places) ==
                   reading->request->column_count;
        }
    }
    return false;
}

static bool refuse_width(const Reading *reading, Error *error) {
    size_t count = reading->records.fields->len;
    return error_set(error, ERROR_INPUT, "line %u has %zu field%s where %s %zu. %s",
                     reading->records.line, count, count == 1 ? "" : "s",
                     reading->request->header ? "the header has" : "other rows have",
                     reading->width,
                     count > reading->width
                         ? "Wrap a text that holds the delimiter in quotes"
                         : "Complete or delete the row, or wrap a text with line breaks in quotes");
}

static bool take_row(Reading *reading, Error *error) {
    const GPtrArray *fields = reading->records.fields;
    if (records_filled_width(&reading->records) > reading->width)
        return refuse_width(reading, error);
    for (size_t i = 0; i < reading->request->column_count; i++) {
        if (reading->places[i] >= (int)fields->len)
            return refuse_width(reading, error);
        reading->cells[i] = fields->pdata[reading->places[i]];
    }
    return table_add_row(reading->table, reading->cells, reading->records.line, error);
}

static bool take_record(Reading *reading, Error *error) {
    if (records_filled_width(&reading->records) == 0) {
        tally_add(&reading->table->empty_rows, reading->records.line);
        return true;
    }
    if (reading->request->header && !reading->first_name)
        return take_header(reading, error);
    if (!reading->request->header || !repeats_header(reading))
        return take_row(reading, error);
    tally_add(&reading->table->repeated_headers, reading->records.line);
    return take_header(reading, error);
}

static bool take_records(Reading *reading, Error *error) {
    RecordResult result = RECORD_READ;
    while ((result = records_next(&reading->records)) == RECORD_READ)
        if (!take_record(reading, error))
            return false;
    return result == RECORD_END ||
           error_set(error, ERROR_INPUT,
                     "line %u: %s. Inside quotes, write \" as \"\"; or, if the file quotes no "
                     "field, set `quoting: none`",
                     reading->records.line,
                     result == RECORD_OPEN_QUOTE
                         ? "a quoted field never ends, so the file may be cut short"
                         : "a field that starts with \" has more text after the next \"");
}

static bool read_as(Reading *reading, const FileLayout *layout, const TableRequest *request,
                    Error *error) {
    *reading = (Reading){.request = request,
                         .table = table_new(request->column_count),
                         .width = layout->width,
                         .places = g_new(int, request->column_count),
                         .cells = g_new(const char *, request->column_count)};
    records_open(&reading->records, layout->start, strchr(layout->start, '\0'), layout->line,
                 layout->dialect);
    reading->table->delimiter = layout->dialect.delimiter;
    reading->table->unquoted = !layout->dialect.quoted;
    reading->table->title_lines = (Tally){layout->line - 1, 1};
    return (request->header || columns_number(request, layout->width, reading->places, error)) &&
           take_records(reading, error);
}

static DataTable *try_dialect(FileLayout layout, Dialect dialect, const TableRequest *request) {
    Error ignored;
    g_auto(Reading) reading;
    layout.dialect = dialect;
    return read_as(&reading, &layout, request, &ignored) ? g_steal_pointer(&reading.table) : NULL;
}

/* Many TSV files quote nothing. Read as CSV, a text that starts with " breaks such a file, or
 * swallows the rows up to the next one; so if every line is a whole row, that is the reading. */
static bool may_be_unquoted(const Reading *reading, bool was_read) {
    return reading->table->delimiter == '\t' && reading->request->quoting == QUOTING_AUTO &&
           !reading->records.saw_doubled_quote && (!was_read || reading->records.saw_line_break);
}

DataTable *delimited_parse(const char *text, const TableRequest *request, Error *error) {
    FileLayout layout = layout_find(text, request);
    Dialect dialect = layout.dialect;
    g_auto(Reading) reading;
    bool was_read = read_as(&reading, &layout, request, error);
    DataTable *other = NULL;
    if (may_be_unquoted(&reading, was_read))
        other = try_dialect(layout, (Dialect){dialect.delimiter, false, dialect.padded}, request);
    if (!was_read && !other && !dialect.padded)
        other = try_dialect(layout, (Dialect){dialect.delimiter, dialect.quoted, true}, request);
    return other || !was_read ? other : g_steal_pointer(&reading.table);
}
