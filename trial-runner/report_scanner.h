/* Finds `fthpo:` lines in a stream of any bytes, in bounded memory. The marker counts anywhere in
 * a line, because a progress bar or a logger's prefix may stand before it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { REPORT_LINE_LIMIT_BYTES = 64 << 10 };

/* `text` follows the marker, and is cut one byte past the limit. `starts_line` is false where
 * other text came before the marker, so that it may be no report at all. */
typedef void ReportFound(void *context, const GString *text, bool starts_line);

typedef struct {
    ReportFound *found;
    void *context;
    GString *pending; /* the report so far; or, between reports, what may begin a marker */
    bool in_report, starts_line;
    char line_first; /* the first byte of this line; '\n' while it is empty */
} ReportScanner;

ReportScanner report_scanner_new(ReportFound *found, void *context);
void report_scanner_feed(ReportScanner *scanner, const char *data, size_t size);
void report_scanner_close(ReportScanner *scanner);
