#include "trial-runner/output_tail.h"

#include <stdbool.h>
#include <string.h>

enum { KEPT_BYTES = 256 << 10, LINE_BYTES = 2000 };

void output_tail_append(GString *tail, const char *data, size_t size) {
    if (tail->len > (size_t)4 * KEPT_BYTES)
        g_string_erase(tail, 0, (gssize)(tail->len - KEPT_BYTES));
    g_string_append_len(tail, data, (gssize)size);
}

static void append_line(GString *text, const char *line, size_t size) {
    while (size > 0 && line[size - 1] == '\r')
        size--;
    const char *redraw = memrchr(line, '\r', size), *start = redraw ? redraw + 1 : line;
    size -= (size_t)(start - line);
    if (size > LINE_BYTES) {
        g_string_append(g_string_append_len(text, start, LINE_BYTES / 2), " … ");
        start += size - LINE_BYTES / 2;
        size = LINE_BYTES / 2;
    }
    g_string_append_c(g_string_append_len(text, start, (gssize)size), '\n');
}

char *output_tail_text(const GString *tail) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *line = tail->str, *end = line + tail->len; line < end;) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        append_line(text, line, (size_t)((newline ? newline : end) - line));
        line = newline ? newline + 1 : end;
    }
    return g_strchomp(g_utf8_make_valid(text->str, (gssize)text->len));
}

const char *output_last_lines(const char *text, int count) {
    const char *start = text + strlen(text);
    while (start > text && (start[-1] != '\n' || --count > 0))
        start--;
    return start;
}
