#include "trial-runner/finetune/metrics/rouge.h"

typedef enum { LETTER_NONE, LETTER_JOINS, LETTER_ALONE } Letter;

static Letter classify(gunichar code) {
    if (code < 0x80)
        return g_ascii_isalnum(code) ? LETTER_JOINS : LETTER_NONE;
    switch (g_unichar_get_script(code)) {
    case G_UNICODE_SCRIPT_LATIN:
    case G_UNICODE_SCRIPT_COMMON:
    case G_UNICODE_SCRIPT_INHERITED:
        return LETTER_NONE;
    case G_UNICODE_SCRIPT_HAN:
    case G_UNICODE_SCRIPT_HIRAGANA:
    case G_UNICODE_SCRIPT_KATAKANA:
    case G_UNICODE_SCRIPT_THAI:
    case G_UNICODE_SCRIPT_LAO:
    case G_UNICODE_SCRIPT_KHMER:
    case G_UNICODE_SCRIPT_MYANMAR:
        return LETTER_ALONE;
    default:
        return g_unichar_isalnum(code) || g_unichar_ismark(code) ? LETTER_JOINS : LETTER_NONE;
    }
}

static GPtrArray *words_of(const char *text) {
    g_autofree char *lower = g_utf8_strdown(text, -1);
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    for (const char *start = lower, *end = NULL; *start; start = end) {
        Letter first = classify(g_utf8_get_char(start));
        end = g_utf8_next_char(start);
        while (first == LETTER_JOINS && classify(g_utf8_get_char(end)) == LETTER_JOINS)
            end = g_utf8_next_char(end);
        if (first != LETTER_NONE)
            g_ptr_array_add(words, g_strndup(start, (size_t)(end - start)));
    }
    return words;
}

static size_t longest_common_subsequence(const GPtrArray *a, const GPtrArray *b) {
    g_autofree size_t *lengths = g_new0(size_t, b->len + 1);
    for (size_t i = 0; i < a->len; i++)
        for (size_t j = 0, diagonal = 0; j < b->len; j++) {
            size_t above = lengths[j + 1];
            lengths[j + 1] =
                g_str_equal(a->pdata[i], b->pdata[j]) ? diagonal + 1 : MAX(above, lengths[j]);
            diagonal = above;
        }
    return lengths[b->len];
}

double rouge_l(const Generation *generation) {
    g_autoptr(GPtrArray) words = words_of(generation->text);
    double best = 0;
    for (size_t i = 0; i < generation->reference_count && words->len > 0; i++) {
        g_autoptr(GPtrArray) reference = words_of(generation->references[i]);
        double common = (double)longest_common_subsequence(words, reference);
        best = MAX(best, 2 * common / (words->len + reference->len));
    }
    return best;
}
