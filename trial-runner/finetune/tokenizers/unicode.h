/* Spans of valid UTF-8, and the classes of characters that tokenizers tell apart. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>
#include <utf8proc.h>

/* What SentencePiece writes for a space: U+2581. */
#define SPACE_MARK "\xe2\x96\x81"

typedef struct {
    const char *start, *end;
} Text;

static inline Text text_of(const char *string) {
    return (Text){string, string + strlen(string)};
}

static inline Text text_in(const GString *string) {
    return (Text){string->str, string->str + string->len};
}

static inline size_t text_size(Text text) {
    return (size_t)(text.end - text.start);
}

static inline void append_text(GString *out, Text text) {
    g_string_append_len(out, text.start, text.end - text.start);
}

static inline int32_t char_at(const char *at) {
    return (uint8_t)*at < 0x80 ? (uint8_t)*at : (int32_t)g_utf8_get_char(at);
}

static inline const char *next_char(const char *at) {
    return (uint8_t)*at < 0x80 ? at + 1 : g_utf8_next_char(at);
}

static inline void append_char(GString *out, int32_t c) {
    if (c < 0x80)
        g_string_append_c(out, (char)c);
    else
        g_string_append_unichar(out, (gunichar)c);
}

static inline bool is_in_categories(int32_t c, utf8proc_category_t first,
                                    utf8proc_category_t last) {
    utf8proc_category_t category = utf8proc_category(c);
    return category >= first && category <= last;
}

/* Unicode's White_Space. */
static inline bool is_space(int32_t c) {
    if (c < 0x80)
        return c == ' ' || (c >= '\t' && c <= '\r');
    return c == 0x85 || is_in_categories(c, UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP);
}

static inline Text text_without_leading_space(Text text) {
    while (text.start < text.end && is_space(char_at(text.start)))
        text.start = next_char(text.start);
    return text;
}

static inline Text text_without_trailing_space(Text text) {
    while (text.start < text.end && is_space(char_at(g_utf8_prev_char(text.end))))
        text.end = g_utf8_prev_char(text.end);
    return text;
}
