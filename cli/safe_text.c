#include "cli/safe_text.h"

#include <string.h>

enum { ESCAPE = 0x1b, LONGEST_SEQUENCE = 64, REPLACEMENT = 0xfffd };

static bool is_control(gunichar c) {
    bool moves_text = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    return g_unichar_iscntrl(c) || moves_text;
}

static void append_visible(GString *out, gunichar c) {
    if (!is_control(c))
        g_string_append_unichar(out, c);
    else if (c == '\n' || c == '\t' || c == '\r')
        g_string_append(out, c == '\n' ? "\\n" : c == '\t' ? "\\t" : "\\r");
    else
        g_string_append_printf(out, c < 0x100 ? "\\x%02x" : "\\u%04x", c);
}

char *safe_line(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at))
        append_visible(out, g_utf8_get_char(at));
    return g_string_free(out, FALSE);
}

/* The length of the colour or cursor sequence at `at`; 0 for none, and -1 for one that is cut. */
static int sequence_length(const char *at, size_t left) {
    if (at[0] != ESCAPE || (left > 1 && at[1] != '['))
        return 0;
    size_t end = 2;
    while (end < left && end < LONGEST_SEQUENCE && at[end] >= ' ' && at[end] <= '?')
        end++;
    if (end >= left)
        return -1;
    return at[end] >= '@' && at[end] <= '~' ? (int)end + 1 : 0;
}

/* The bytes used by the one character or sequence at `at`, or 0 where more are needed. */
static size_t append_next(GString *out, const char *at, size_t left, bool last) {
    int sequence = sequence_length(at, left);
    if (sequence > 0)
        return (size_t)sequence;
    gunichar c = *at ? g_utf8_get_char_validated(at, (gssize)MIN(left, 4)) : 0;
    if (!last && (sequence < 0 || (c == (gunichar)-2 && left < 4)))
        return 0;
    bool valid = c <= 0x10ffff;
    if (c == '\n' || c == '\t' || c == '\r')
        g_string_append_c(out, (char)c);
    else
        append_visible(out, valid ? c : REPLACEMENT);
    return valid ? (size_t)(g_utf8_next_char(at) - at) : 1;
}

size_t safe_output(GString *out, const char *bytes, size_t size, bool last) {
    size_t used = 0, step = 1;
    while (used < size && step > 0) {
        step = append_next(out, bytes + used, size - used, last);
        used += step;
    }
    return used;
}

char *safe_json(const char *json) {
    GString *out = g_string_sized_new(strlen(json));
    for (const char *at = json; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (c >= 0x7f && is_control(c))
            g_string_append_printf(out, "\\u%04x", c);
        else
            g_string_append_unichar(out, c);
    }
    return g_string_free(out, FALSE);
}
