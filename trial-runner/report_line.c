#include "trial-runner/report_line.h"

#include <math.h>
#include <string.h>

#include "trial-runner/report_scanner.h"

static Json *number_or_text(const char *text) {
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    bool whole = end != text && (*end == '\0' || g_str_equal(end, ","));
    return whole ? cJSON_CreateNumber(number) : cJSON_CreateString(text);
}

static Json *parse_pairs(const char *text, Error *problem) {
    g_auto(GStrv) words = g_strsplit_set(text, " \t", -1);
    Json *values = json_object();
    for (char **word = words; *word; word++) {
        char *equals = strrchr(*word, '=');
        if (equals && equals != *word) {
            *equals = '\0';
            json_add(values, *word, number_or_text(equals + 1));
        } else if (**word) {
            error_set(problem, ERROR_INPUT, "\"%.60s\" is not NAME=NUMBER", *word);
        }
    }
    return values;
}

static Json *parse_values(const GString *text, Error *problem) {
    const char *start = text->str + strspn(text->str, " \t");
    if (text->len > REPORT_LINE_LIMIT_BYTES)
        error_set(problem, ERROR_INPUT, "it is longer than %d KiB", REPORT_LINE_LIMIT_BYTES >> 10);
    else if (!g_utf8_validate_len(text->str, text->len, NULL))
        error_set(problem, ERROR_INPUT, "it is not UTF-8 text");
    else
        return *start == '{' ? json_parse(start, -1, problem) : parse_pairs(start, problem);
    return NULL;
}

/* False where the report can't be placed on the curve. */
static bool add_value(Json *report, const Json *value, Error *problem) {
    double number = NAN;
    bool is_number = json_as_number(value, &number);
    if (g_str_equal(value->string, "epoch")) {
        json_set_number(report, "epoch", number);
        return (isfinite(number) && number >= 0) ||
               error_set(problem, ERROR_INPUT, "epoch must be a number, 0 or more");
    }
    if (is_number)
        json_set_number(json_get(report, "metrics"), value->string, number);
    else
        error_set(problem, ERROR_INPUT, "the value of %.60s is not a number", value->string);
    return true;
}

Json *report_line_parse(const GString *text, Error *problem) {
    problem->kind = ERROR_NONE;
    g_autoptr(Json) values = parse_values(text, problem);
    g_autoptr(Json) report = json_object();
    const Json *metrics = json_add(report, "metrics", json_object());
    JSON_EACH (value, values)
        if (!add_value(report, value, problem))
            return NULL;
    if (json_first(metrics))
        return g_steal_pointer(&report);
    if (problem->kind == ERROR_NONE)
        error_set(problem, ERROR_INPUT, "it holds no metric");
    return NULL;
}
