/* Splits delimited text into records with libcsv, and knows the line on which each one starts. */
#pragma once

#include <csv.h>
#include <stdint.h>

#include "common/error.h"

typedef struct {
    char delimiter;
    bool quoted; /* a field that starts with " is quoted as in RFC 4180; elsewhere " is text */
    bool padded; /* spaces around a field are no part of it */
} Dialect;

typedef enum { RECORD_READ, RECORD_END, RECORD_BAD_QUOTE, RECORD_OPEN_QUOTE } RecordResult;

typedef struct {
    GPtrArray *fields; /* of the last record; none for an empty line */
    uint32_t line;     /* where that record starts */
    /* Signs, so far, of a field that goes on past its line, and of quotes doubled inside quotes. */
    bool saw_line_break, saw_doubled_quote;

    const char *next, *end;
    uint32_t next_line;
    GStringChunk *text;
    struct csv_parser parser;
} Records;

/* Reads from `start`, which is line `line`, up to the first line that starts at `end` or later. */
void records_open(Records *records, const char *start, const char *end, uint32_t line,
                  Dialect dialect);
RecordResult records_next(Records *records);
void records_close(Records *records);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Records, records_close)

/* How many fields there are, up to the last that holds more than spaces. */
size_t records_filled_width(const Records *records);
