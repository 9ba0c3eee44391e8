#include "search/words.h"

#include <string.h>

/* argparse takes -1e-05 for a flag, and -0.00001 for a number. */
static char *number_word(double value) {
    char text[NUMBER_TEXT_SIZE];
    const char *exponent = strstr(number_text(value, text), "e-");
    if (value > 0 || !exponent)
        return g_strdup(text);
    g_autofree char *zeros = g_strnfill(g_ascii_strtoull(exponent + 2, NULL, 10) - 1, '0');
    const char *fraction = text + (text[2] == '.' ? 3 : 2);
    return g_strdup_printf("-0.%s%c%.*s", zeros, text[1], (int)(exponent - fraction), fraction);
}

static char *word(const Json *value) {
    return cJSON_IsString(value)   ? g_strdup(value->valuestring)
           : cJSON_IsNumber(value) ? number_word(value->valuedouble)
                                   : json_print(value);
}

void words_add_value(GPtrArray *words, const Json *value) {
    if (!cJSON_IsArray(value))
        g_ptr_array_add(words, word(value));
    else
        JSON_EACH (item, value)
            g_ptr_array_add(words, word(item));
}

void words_add_flags(GPtrArray *words, const Json *params) {
    JSON_EACH (value, params) {
        g_ptr_array_add(words, g_strconcat("--", value->string, NULL));
        words_add_value(words, value);
    }
}

static bool hydra_reads_as_text(const char *text) {
    static const char *const typed[] = {"true", "false", "null", "inf", "nan", NULL};
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return (g_ascii_isalpha(*text) || *text == '/') && !g_strv_contains(typed, lower) &&
           !lower[strspn(lower, "abcdefghijklmnopqrstuvwxyz0123456789_./-")];
}

/* In Hydra's quotes a backslash is plain, unless a quote or an interpolation follows it. */
static void append_hydra_text(GString *out, const char *text) {
    g_string_append_c(out, '\'');
    for (size_t backslashes = 0;; text++) {
        bool escaped = *text == '\'' || (text[0] == '$' && text[1] == '{');
        for (size_t i = 0; (escaped || !*text) && i < backslashes + escaped; i++)
            g_string_append_c(out, '\\');
        if (!*text)
            break;
        g_string_append_c(out, *text);
        backslashes = *text == '\\' ? backslashes + 1 : 0;
    }
    g_string_append_c(out, '\'');
}

static void append_hydra_value(GString *out, const Json *value) {
    bool mapping = cJSON_IsObject(value);
    if (mapping || cJSON_IsArray(value)) {
        g_string_append_c(out, mapping ? '{' : '[');
        JSON_EACH (item, value) {
            if (mapping)
                g_string_append_printf(out, "%s:", item->string);
            append_hydra_value(out, item);
            g_string_append(out, item->next ? "," : "");
        }
        g_string_append_c(out, mapping ? '}' : ']');
    } else if (!cJSON_IsString(value)) {
        json_append(out, value);
    } else if (hydra_reads_as_text(value->valuestring)) {
        g_string_append(out, value->valuestring);
    } else {
        append_hydra_text(out, value->valuestring);
    }
}

void words_add_overrides(GPtrArray *words, const Json *params) {
    JSON_EACH (value, params) {
        GString *override = g_string_append_c(g_string_new(value->string), '=');
        append_hydra_value(override, value);
        g_ptr_array_add(words, g_string_free(override, false));
    }
}
