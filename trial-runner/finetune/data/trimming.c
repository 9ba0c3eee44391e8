#include "trial-runner/finetune/data/trimming.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

static bool is_blank(const char *character) {
    gunichar code = g_utf8_get_char(character);
    return g_unichar_isspace(code) || code == 0x200B || code == 0xFEFF;
}

char *text_trimmed(const char *text) {
    const char *end = text + strlen(text);
    while (text < end && is_blank(text))
        text = g_utf8_next_char(text);
    while (text < end && is_blank(g_utf8_prev_char(end)))
        end = g_utf8_prev_char(end);
    return g_strndup(text, (size_t)(end - text));
}

char *text_folded(const char *text) {
    /* Longer text is no name, and normalising can take quadratic time. */
    enum { LONGEST_NAME = 1024 };
    g_autofree char *trimmed = text_trimmed(text);
    if (strlen(trimmed) > LONGEST_NAME)
        return g_steal_pointer(&trimmed);
    g_autofree char *lower = g_utf8_casefold(trimmed, -1);
    g_autofree char *composed = g_utf8_normalize(lower, -1, G_NORMALIZE_NFKC);
    GString *folded = g_string_new(NULL);
    for (const char *p = composed; *p; p = g_utf8_next_char(p))
        if (!is_blank(p))
            g_string_append_len(folded, p, g_utf8_next_char(p) - p);
        else if (!g_str_has_suffix(folded->str, " "))
            g_string_append_c(folded, ' ');
    return g_string_free(folded, false);
}
