#include "trial-runner/finetune/data/records.h"

#include <string.h>

#include "trial-runner/finetune/data/source_text.h"

enum {
    FIELD_BLOCK_BYTES = 1 << 16,
    RECORD_CHUNK_BYTES = 1000,
    STRICT = CSV_STRICT | CSV_STRICT_FINI
};

static int is_never_space(G_GNUC_UNUSED unsigned char c) {
    return false;
}

static int is_plain_space(unsigned char c) {
    return c == ' ';
}

void records_open(Records *records, const char *start, const char *end, uint32_t line,
                  Dialect dialect) {
    *records = (Records){.fields = g_ptr_array_new(),
                         .next = start,
                         .end = end,
                         .next_line = line,
                         .text = g_string_chunk_new(RECORD_CHUNK_BYTES)};
    csv_init(&records->parser, STRICT);
    csv_set_delim(&records->parser, (unsigned char)dialect.delimiter);
    csv_set_quote(&records->parser, dialect.quoted ? '"' : '\0');
    csv_set_space_func(&records->parser, dialect.padded ? is_plain_space : is_never_space);
    csv_set_blk_size(&records->parser, FIELD_BLOCK_BYTES);
    csv_set_realloc_func(&records->parser, g_realloc);
    csv_set_free_func(&records->parser, g_free);
}

void records_close(Records *records) {
    csv_free(&records->parser);
    g_ptr_array_unref(records->fields);
    g_string_chunk_free(records->text);
}

static void add_field(void *bytes, size_t size, void *context) {
    Records *records = context;
    g_ptr_array_add(records->fields,
                    g_string_chunk_insert_len(records->text, size ? bytes : "", (gssize)size));
}

/* Strict mode is what notices a broken quoted field, but it also stops at the inch mark in 5" tall,
 * which is let through here. */
static bool feed(Records *records, const char *bytes, const char *end) {
    struct csv_parser *parser = &records->parser;
    while ((bytes += csv_parse(parser, bytes, end - bytes, add_field, NULL, records)) < end) {
        if (parser->quoted)
            return false;
        csv_set_opts(parser, 0);
        bytes += csv_parse(parser, bytes, 1, add_field, NULL, records);
        csv_set_opts(parser, STRICT);
    }
    return true;
}

static RecordResult read_lines(Records *records) {
    while (records->next < records->end) {
        const char *line = records->next;
        records->next = line_after(line);
        records->next_line++;
        if (!feed(records, line, records->next))
            return RECORD_BAD_QUOTE;
        if (records->next < records->end && !records->parser.quoted)
            return RECORD_READ;
        records->saw_line_break |= records->next < records->end;
    }
    return csv_fini(&records->parser, add_field, NULL, records) == 0 ? RECORD_READ
                                                                     : RECORD_OPEN_QUOTE;
}

/* In a record of one line that has a quoted field: a longer one may be several rows misread. */
static bool has_doubled_quote(Records *records, const char *start) {
    size_t size = (size_t)(records->next - start);
    const char opening[] = {(char)csv_get_delim(&records->parser), '"'};
    return records->next_line == records->line + 1 && memmem(start, size, "\"\"", 2) &&
           (*start == '"' || memmem(start, size, opening, sizeof opening));
}

RecordResult records_next(Records *records) {
    const char *start = records->next;
    if (start >= records->end)
        return RECORD_END;
    g_ptr_array_set_size(records->fields, 0);
    g_string_chunk_clear(records->text);
    records->line = records->next_line;
    RecordResult result = read_lines(records);
    records->saw_doubled_quote |= result == RECORD_READ && has_doubled_quote(records, start);
    return result;
}

size_t records_filled_width(const Records *records) {
    size_t width = records->fields->len;
    for (; width > 0; width--) {
        const char *field = records->fields->pdata[width - 1];
        if (field[strspn(field, " \t\x1a")])
            break;
    }
    return width;
}
