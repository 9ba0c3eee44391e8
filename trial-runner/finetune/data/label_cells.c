#include "trial-runner/finetune/data/label_cells.h"

#include <math.h>
#include <string.h>

#include "common/json.h"
#include "trial-runner/finetune/data/trimming.h"

#define MINUS_SIGN "\xE2\x88\x92"
#define SPACES " \t\r\n"
#define LARGEST_WHOLE 1e15

bool cell_number(const char *cell, double *number) {
    char text[64], *end = NULL;
    bool negated = g_str_has_prefix(cell, MINUS_SIGN);
    cell += negated ? strlen(MINUS_SIGN) : 0;
    if (!*cell || cell[strspn(cell, "0123456789+-.,eE")] || *cell == ',' ||
        g_str_has_suffix(cell, ",") || g_strlcpy(text, cell, sizeof text) >= sizeof text)
        return false;
    *number = g_ascii_strtod(g_strdelimit(text, ",", '.'), &end) * (negated ? -1 : 1);
    return !*end && isfinite(*number);
}

bool cell_whole_number(const char *cell, double *number) {
    return cell_number(cell, number) && *number == trunc(*number) && fabs(*number) < LARGEST_WHOLE;
}

static bool is_one_of(const char *cell, const char *const *words) {
    while (*words && g_ascii_strcasecmp(cell, *words) != 0)
        words++;
    return *words != NULL;
}

bool cell_is_missing_number(const char *cell) {
    static const char *const words[] = {"nan",  "na",  "n/a", "#n/a", "<na>", "null",
                                        "none", "\\N", "-",   "?",    NULL};
    return is_one_of(cell, words);
}

int cell_flag(const char *cell) {
    static const char *const yes[] = {"1", "true", "yes", "x", NULL};
    static const char *const no[] = {"0", "", "false", "no", NULL};
    double number = 0;
    if (is_one_of(cell, no))
        return 0;
    if (is_one_of(cell, yes))
        return 1;
    return cell_number(cell, &number) && (number == 0 || number == 1) ? (int)number : -1;
}

/* Returns the place after the closing quote, or NULL without one. */
static const char *take_quoted(const char *p, GPtrArray *items) {
    const char *start = p;
    g_autoptr(GString) plain = g_string_new(NULL);
    for (p++; *p && *p != *start; p++) {
        p += p[0] == '\\' && p[1];
        g_string_append_c(plain, *p);
    }
    if (!*p)
        return NULL;
    Error ignored;
    g_autoptr(Json) string = *start == '"' ? json_parse(start, p + 1 - start, &ignored) : NULL;
    bool is_json = string && g_utf8_validate(string->valuestring, -1, NULL);
    g_ptr_array_add(items, text_trimmed(is_json ? string->valuestring : plain->str));
    return p + 1;
}

/* NumPy puts only spaces between numbers, while a bare name may hold some. */
static const char *take_bare(const char *p, bool has_commas, GPtrArray *items, bool *is_plain) {
    double number = 0;
    g_autofree char *word = g_strndup(p, strcspn(p, has_commas ? "," : SPACES));
    bool is_number = cell_number(word, &number);
    g_autofree char *item = is_number ? g_strdup(word) : g_strndup(p, strcspn(p, ","));
    *is_plain |= !is_number;
    g_ptr_array_add(items, text_trimmed(item));
    return p + strlen(item);
}

GPtrArray *cell_bracketed_items(const char *cell, bool *is_plain) {
    static const char opening[] = "[({", closing[] = "])}";
    size_t length = strlen(cell);
    const char *bracket = length >= 2 ? strchr(opening, cell[0]) : NULL;
    if (!bracket || cell[length - 1] != closing[bracket - opening])
        return NULL;
    g_autofree char *inside = g_strndup(cell + 1, length - 2);
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(g_free);
    const char *p = inside;
    bool has_commas = strchr(inside, ',');
    *is_plain = false;
    while (p && *(p += strspn(p, "," SPACES)))
        p = *p == '"' || *p == '\'' ? take_quoted(p, items)
                                    : take_bare(p, has_commas, items, is_plain);
    *is_plain &= items->len == 1;
    return p ? g_steal_pointer(&items) : NULL;
}

GPtrArray *cell_separated_items(const char *cell, char separator) {
    GPtrArray *items = g_ptr_array_new_with_free_func(g_free);
    for (const char *end = NULL; *cell; cell = end + (*end != '\0')) {
        end = strchrnul(cell, separator);
        g_autofree char *part = g_strndup(cell, (size_t)(end - cell)), *item = text_trimmed(part);
        if (*item)
            g_ptr_array_add(items, g_steal_pointer(&item));
    }
    return items;
}
