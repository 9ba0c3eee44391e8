#include "trial-runner/report_scanner.h"

#include <string.h>

static const char MARKER[] = "fthpo:";
enum { MARKER_BYTES = sizeof MARKER - 1 };

ReportScanner report_scanner_new(ReportFound *found, void *context) {
    return (ReportScanner){found, context, g_string_new(NULL), .line_first = '\n'};
}

static bool ends_line(char byte) {
    return byte == '\n' || byte == '\r';
}

static void pass_over(ReportScanner *scanner, const char *data, size_t size) {
    size_t start = size;
    while (start > 0 && !ends_line(data[start - 1]))
        start--;
    if (start > 0 || scanner->line_first == '\n')
        scanner->line_first = start < size ? data[start] : '\n';
}

static void hand_over(ReportScanner *scanner) {
    /* A line that starts with + is the shell's `set -x` repeating an echo. */
    if (scanner->line_first != '+')
        scanner->found(scanner->context, scanner->pending, scanner->starts_line);
    g_string_truncate(scanner->pending, 0);
    scanner->in_report = false;
}

/* Takes the bytes up to the report's end, which another process's marker also is. */
static size_t read_report(ReportScanner *scanner, const char *data, size_t size) {
    GString *text = scanner->pending;
    for (size_t i = 0; i < size; i++) {
        if (ends_line(data[i]) || text->len > REPORT_LINE_LIMIT_BYTES) {
            hand_over(scanner);
            return i;
        }
        g_string_append_c(text, data[i]);
        if (text->len >= MARKER_BYTES &&
            memcmp(text->str + text->len - MARKER_BYTES, MARKER, MARKER_BYTES) == 0) {
            g_string_truncate(text, text->len - MARKER_BYTES);
            hand_over(scanner);
            scanner->in_report = true;
        }
    }
    return size;
}

static void begin_report(ReportScanner *scanner) {
    scanner->in_report = true;
    scanner->starts_line = scanner->line_first == '\n';
    if (scanner->starts_line)
        scanner->line_first = MARKER[0];
    g_string_truncate(scanner->pending, 0);
}

/* Goes on with a marker that the last read cut in two. */
static size_t complete_marker(ReportScanner *scanner, const char *data) {
    GString *start = scanner->pending;
    if (*data != MARKER[start->len]) {
        pass_over(scanner, start->str, start->len);
        g_string_truncate(start, 0);
        return 0;
    }
    if (g_string_append_c(start, *data)->len == MARKER_BYTES)
        begin_report(scanner);
    return 1;
}

static size_t find_marker(ReportScanner *scanner, const char *data, size_t size) {
    const char *marker = memmem(data, size, MARKER, MARKER_BYTES);
    if (marker) {
        pass_over(scanner, data, (size_t)(marker - data));
        begin_report(scanner);
        return (size_t)(marker - data) + MARKER_BYTES;
    }
    size_t held = MIN(size, MARKER_BYTES - 1);
    while (held > 0 && memcmp(data + size - held, MARKER, held) != 0)
        held--;
    pass_over(scanner, data, size - held);
    g_string_append_len(scanner->pending, data + size - held, (gssize)held);
    return size;
}

void report_scanner_feed(ReportScanner *scanner, const char *data, size_t size) {
    for (size_t at = 0; at < size;) {
        if (scanner->in_report)
            at += read_report(scanner, data + at, size - at);
        else if (scanner->pending->len > 0)
            at += complete_marker(scanner, data + at);
        else
            at += find_marker(scanner, data + at, size - at);
    }
}

void report_scanner_close(ReportScanner *scanner) {
    g_string_free(scanner->pending, true);
}
