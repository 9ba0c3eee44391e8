#include "trial-runner/finetune/metrics/bleu.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ORDERS = 4 };

typedef struct {
    double matched[ORDERS], total[ORDERS];
    double length, reference_length;
} Statistics;

/* What Python's str.split takes for white space. */
static bool is_space(const char *character) {
    gunichar code = g_utf8_get_char(character);
    return g_unichar_isspace(code) || code == '\v' || (code >= 0x1C && code <= 0x1F) ||
           code == 0x85;
}

static bool is_stop(char c) {
    return c == '.' || c == ',';
}

/* mteval-v13a's rules, in order. Each returns how many bytes it matches at `p`. */
static size_t match_symbol(const char *p) {
    return g_ascii_ispunct(p[0]) && !strchr("',-.", p[0]);
}

static size_t match_stop_after_word(const char *p) {
    return !g_ascii_isdigit(p[0]) && is_stop(p[1]) ? 2 : 0;
}

static size_t match_stop_before_word(const char *p) {
    return is_stop(p[0]) && p[1] && !g_ascii_isdigit(p[1]) ? 2 : 0;
}

static size_t match_dash_after_digit(const char *p) {
    return g_ascii_isdigit(p[0]) && p[1] == '-' ? 2 : 0;
}

typedef struct {
    size_t (*match)(const char *p);
    size_t spaced; /* which of the matched bytes gets a space on both sides */
} Rule;

static void apply(const Rule *rule, GString *text) {
    g_autofree char *before = g_strdup(text->str);
    g_string_truncate(text, 0);
    for (const char *p = before; *p;) {
        size_t matched = rule->match(p);
        for (size_t i = 0; i < MAX(matched, 1); i++, p++)
            if (matched && i == rule->spaced)
                g_string_append_printf(text, " %c ", *p);
            else
                g_string_append_c(text, *p);
    }
}

static GString *spaced_13a(const char *raw) {
    static const char *const replacements[][2] = {{"<skipped>", ""}, {"-\n", ""},
                                                  {"&quot;", "\""},  {"&amp;", "&"},
                                                  {"&lt;", "<"},     {"&gt;", ">"}};
    static const Rule rules[] = {{match_symbol, 0},
                                 {match_stop_after_word, 1},
                                 {match_stop_before_word, 0},
                                 {match_dash_after_digit, 1}};
    const char *end = raw + strlen(raw);
    while (end > raw && is_space(g_utf8_prev_char(end)))
        end = g_utf8_prev_char(end);
    GString *text = g_string_append_len(g_string_new(" "), raw, end - raw);
    g_string_append_c(text, ' ');
    for (size_t i = 0; i < G_N_ELEMENTS(replacements); i++)
        g_string_replace(text, replacements[i][0], replacements[i][1], 0);
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        apply(&rules[i], text);
    return text;
}

static GPtrArray *words_of(const char *raw) {
    g_autoptr(GString) text = spaced_13a(raw);
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    const char *start = text->str;
    for (const char *p = start; *p; p = g_utf8_next_char(p))
        if (is_space(p)) {
            if (p > start)
                g_ptr_array_add(words, g_strndup(start, (size_t)(p - start)));
            start = g_utf8_next_char(p);
        }
    return words;
}

static size_t count_in(GHashTable *counts, const char *gram) {
    return GPOINTER_TO_SIZE(g_hash_table_lookup(counts, gram));
}

/* A key is its order's digit, and then the words. */
static GHashTable *count_grams(const GPtrArray *words) {
    GHashTable *counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) gram = g_string_new(NULL);
    for (size_t start = 0; start < words->len; start++) {
        g_string_assign(gram, "0");
        for (size_t order = 0; order < ORDERS && start + order < words->len; order++) {
            gram->str[0] = (char)('0' + order);
            g_string_append(g_string_append_c(gram, ' '), words->pdata[start + order]);
            size_t count = count_in(counts, gram->str) + 1;
            g_hash_table_insert(counts, g_strdup(gram->str), GSIZE_TO_POINTER(count));
        }
    }
    return counts;
}

/* Raises each gram's allowance to its count in the reference, and returns the reference's length.
 */
static long allow(const char *reference, char **grams, size_t *allowances) {
    g_autoptr(GPtrArray) words = words_of(reference);
    g_autoptr(GHashTable) counts = count_grams(words);
    for (size_t i = 0; grams[i]; i++)
        allowances[i] = MAX(allowances[i], count_in(counts, grams[i]));
    return words->len;
}

static void add_generation(Statistics *statistics, const Generation *generation) {
    g_autoptr(GPtrArray) words = words_of(generation->text);
    g_autoptr(GHashTable) counts = count_grams(words);
    g_autofree char **grams = (char **)g_hash_table_get_keys_as_array(counts, NULL);
    g_autofree size_t *allowances = g_new0(size_t, g_hash_table_size(counts) + 1);
    long length = words->len, closest = G_MAXINT32;
    for (size_t i = 0; i < generation->reference_count; i++) {
        long other = allow(generation->references[i], grams, allowances);
        long gain = labs(closest - length) - labs(other - length);
        closest = gain > 0 || (gain == 0 && other < closest) ? other : closest;
    }
    for (size_t i = 0; grams[i]; i++) {
        size_t count = count_in(counts, grams[i]);
        statistics->total[grams[i][0] - '0'] += (double)count;
        statistics->matched[grams[i][0] - '0'] += (double)MIN(count, allowances[i]);
    }
    statistics->length += (double)length;
    statistics->reference_length += (double)closest;
}

double corpus_bleu(const Generation *generations, size_t count) {
    Statistics statistics = {0};
    for (size_t i = 0; i < count; i++)
        add_generation(&statistics, &generations[i]);
    if (statistics.matched[0] == 0 || statistics.total[ORDERS - 1] == 0)
        return 0;
    double log_precision = 0, smoothed = 1;
    for (size_t order = 0; order < ORDERS; order++) {
        double matched = statistics.matched[order];
        smoothed /= matched > 0 ? 1 : 2;
        log_precision += log((matched > 0 ? matched : smoothed) / statistics.total[order]) / ORDERS;
    }
    double log_brevity = MIN(0, 1 - statistics.reference_length / statistics.length);
    return 100 * exp(log_brevity + log_precision);
}
