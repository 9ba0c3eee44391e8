#include "trial-runner/comparison.h"

#include <math.h>

static const char TIMING[] =
    "(^|[_/.-])(runtime|time|elapsed|duration|throughput|latency|speed|seconds?|secs?|ms)($|[_/.-])"
    "|_s$|_mem_";

bool same_epoch(double a, double b) {
    return fabs(a - b) < 1e-9;
}

/* The reports from `first` on that belong to its epoch hold the value, if any does. */
static const Json *find_value(const Json *first, double epoch, const char *name) {
    const Json *found = NULL;
    for (; first && same_epoch(json_number(first, "epoch", NAN), epoch); first = first->next) {
        const Json *value = json_get(json_get(first, "metrics"), name);
        found = value ? value : found;
    }
    return found;
}

/* Searches on from `from`, and round again, so that curves in order cost linear time. */
static const Json *find_epoch(const Json *reports, const Json *from, double epoch) {
    const Json *starts[] = {from, json_first(reports)};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        for (const Json *report = starts[i]; report; report = report->next)
            if (same_epoch(json_number(report, "epoch", NAN), epoch))
                return report;
    return NULL;
}

static const char *value_text(const Json *value, char text[NUMBER_TEXT_SIZE]) {
    double number = NAN;
    return json_as_number(value, &number) ? number_text(number, text) : "missing";
}

static void append_row(GString *table, const char *epoch, const char *name, const char *original,
                       const char *again, const char *mark) {
    g_autofree char *printable = g_strdup(name);
    for (char *c = printable; *c; c++)
        *c = g_ascii_iscntrl(*c) ? '?' : *c;
    g_string_append_printf(table, "%-8s %-24s %-24s %s%s\n", epoch, printable, original, again,
                           mark);
}

static bool compare_metric(const Json *metric, const Json *again, double epoch, bool always_shown,
                           GString *table) {
    char texts[3][NUMBER_TEXT_SIZE];
    const char *before = value_text(metric, texts[0]);
    const char *after = value_text(find_value(again, epoch, metric->string), texts[1]);
    bool same = g_str_equal(before, after);
    g_snprintf(texts[2], NUMBER_TEXT_SIZE, "%.4g", epoch);
    if (!same || always_shown)
        append_row(table, texts[2], metric->string, before, after, same ? "" : "  (differs)");
    return same;
}

Comparison compare_epochs(const Json *original, const Json *again, const char *objective,
                          GString *table) {
    g_autoptr(GRegex) timing = g_regex_new(TIMING, G_REGEX_CASELESS, 0, NULL);
    Comparison result = {0};
    const Json *match = NULL;
    append_row(table, "epoch", "metric", "original", "rerun", "");
    JSON_EACH (report, original) {
        double epoch = json_number(report, "epoch", NAN);
        match = find_epoch(again, match, epoch);
        JSON_EACH (metric, json_get(report, "metrics")) {
            bool is_objective = g_strcmp0(metric->string, objective) == 0;
            if (!is_objective && g_regex_match(timing, metric->string, 0, NULL))
                continue;
            result.compared++;
            result.different += !compare_metric(metric, match, epoch, is_objective, table);
        }
    }
    return result;
}
