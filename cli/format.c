#include "cli/format.h"

#include <math.h>

enum { LONGEST_SPARKLINE = 10 };

static const struct {
    const char *name;
    Style style;
} states[] = {
    {"completed", GREEN}, {"pruned", DIM},    {"running", CYAN}, {"preparing", CYAN},
    {"queued", DIM},      {"paused", YELLOW}, {"failed", RED},   {"cancelled", DIM},
};

char *format_score(const Json *value) {
    double number = 0;
    if (!json_as_number(value, &number))
        return g_strdup("");
    double size = fabs(number);
    if (size >= 100 && size < 1e7)
        return g_strdup_printf("%.1f", number);
    return g_strdup_printf(size == 0 || (size >= 0.01 && size < 100) ? "%.4f" : "%.4g", number);
}

char *format_value(const Json *value, bool exact) {
    if (!value)
        return g_strdup("");
    if (cJSON_IsString(value))
        return g_strdup(value->valuestring);
    double number = cJSON_IsNumber(value) ? value->valuedouble : 0;
    if (exact || number == floor(number))
        return json_print(value);
    /* 0.999 and 0.9999 are different betas, and neither is 1. */
    bool near_one = fabs(number - 1) < 0.01;
    return g_strdup_printf(fabs(number) >= 100 ? "%.1f" : near_one ? "%.5g" : "%.3g", number);
}

char *format_pairs(const Json *object) {
    GString *text = g_string_new(NULL);
    JSON_EACH (member, object) {
        g_autofree char *value = format_value(member, false);
        g_string_append_printf(text, "%s%s=%s", text->len ? " " : "", member->string, value);
    }
    return g_string_free(text, FALSE);
}

char *format_duration(const Json *seconds) {
    if (!cJSON_IsNumber(seconds))
        return g_strdup("");
    long whole = lround(CLAMP(seconds->valuedouble, 0, 1e10));
    if (whole < 10)
        return g_strdup_printf("%.1fs", MAX(seconds->valuedouble, 0));
    if (whole < 60)
        return g_strdup_printf("%lds", whole);
    if (whole < 3600)
        return g_strdup_printf("%ldm %02lds", whole / 60, whole % 60);
    if (whole < 86400)
        return g_strdup_printf("%ldh %02ldm", whole / 3600, whole / 60 % 60);
    return g_strdup_printf("%ldd %ldh", whole / 86400, whole / 3600 % 24);
}

char *format_counts(const Json *search) {
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        int64_t count = json_int(json_get(search, "counts"), states[i].name, 0);
        if (count)
            g_string_append_printf(text, "%s%" G_GINT64_FORMAT " %s", text->len ? ", " : "", count,
                                   states[i].name);
    }
    return g_string_free(text->len ? text : g_string_append(text, "no trials"), FALSE);
}

int64_t count_trials(const Json *search) {
    int64_t total = 0;
    JSON_EACH (count, json_get(search, "counts"))
        total += (int64_t)count->valuedouble;
    return total;
}

const char *format_metric_name(const Json *search) {
    return json_string(json_get(search, "objective"), "metric", "objective");
}

Style style_of_state(const Json *subject) {
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
        if (g_str_equal(states[i].name, json_string(subject, "state", "")))
            return states[i].style;
    return PLAIN;
}

char *format_bar(const Screen *screen, double fraction, int width) {
    GString *bar = g_string_new(NULL);
    for (int i = 0; screen->graphics && isfinite(fraction) && i < width; i++)
        g_string_append(bar, i + 0.5 <= fraction * width ? "█" : "░");
    return g_string_free(bar, FALSE);
}

static const char *spark(const Json *point, double low, double high) {
    static const char *const levels[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const Json *value = cJSON_GetArrayItem(point, 1);
    if (!cJSON_IsNumber(value))
        return "×";
    double height = (value->valuedouble - low) / (high - low);
    return levels[isfinite(height) ? lround(CLAMP(height, 0, 1) * 7) : 3];
}

char *format_sparkline(const Screen *screen, const Json *curve, double low, double high) {
    GString *line = g_string_new(NULL);
    long points = screen->graphics ? cJSON_GetArraySize(curve) : 0, index = 0, drawn = 0;
    long marks = MIN(points, LONGEST_SPARKLINE);
    for (const Json *point = json_first(curve); drawn < marks; point = point->next)
        if (index++ * (marks - 1) >= drawn * (points - 1)) {
            g_string_append(line, spark(point, low, high));
            drawn++;
        }
    return g_string_free(line, FALSE);
}
