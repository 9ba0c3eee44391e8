#include "cli/view_trial.h"

#include <string.h>

#include "cli/format.h"
#include "cli/lookup.h"
#include "cli/table.h"

static void view_parameters(Screen *screen, const Json *trial) {
    JSON_EACH (parameter, json_get(trial, "params")) {
        g_autofree char *value = format_value(parameter, true);
        screen_line(screen, PLAIN, "  %s: %s", parameter->string, value);
    }
}

static void view_field(Screen *screen, const char *label, const char *text) {
    if (!text || !*text)
        return;
    screen_add(screen, DIM, "%s: ", label);
    screen_line(screen, PLAIN, "%s", text);
}

static void add_score(Screen *screen, const Json *search, const Json *trial) {
    g_autofree char *score = format_score(json_get(trial, "objective"));
    const Json *epoch = json_get(trial, "best_epoch");
    if (*score)
        screen_add(screen, BOLD, ", %s %s", format_metric_name(search), score);
    if (*score && cJSON_IsNumber(epoch) && cJSON_GetArraySize(json_get(trial, "curve")) > 1)
        screen_add(screen, PLAIN, " at epoch %.4g", epoch->valuedouble);
    screen_end_line(screen);
}

static char *format_scores(const Json *metrics) {
    GString *text = g_string_new(NULL);
    JSON_EACH (metric, metrics) {
        g_autofree char *score = format_score(metric);
        g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", metric->string, score);
    }
    return g_string_free(text, FALSE);
}

void view_winner(Screen *screen, const Json *search, const Json *trial) {
    g_autofree char *test = format_scores(json_get(search, "test"));
    screen_add(screen, GREEN, "%s: trial %" G_GINT64_FORMAT,
               search_has_ended(search) ? "Winner" : "Best so far", json_int(trial, "number", 0));
    add_score(screen, search, trial);
    view_parameters(screen, trial);
    view_field(screen, "On the test set", test);
    if (json_string(trial, "model_dir", NULL))
        view_field(screen, "Model", json_string(trial, "model_dir", NULL));
    else
        view_field(screen, "Folder", json_string(trial, "dir", NULL));
}

void view_failure(Screen *screen, const Json *failure, bool traceback) {
    const char *message = json_string(failure, "message", "");
    const char *trace = traceback ? json_string(failure, "traceback", "") : "";
    if (!strstr(message, trace))
        screen_block(screen, PLAIN, 2, trace);
    if (strstr(message, trace) || !strstr(trace, message))
        screen_prose(screen, PLAIN, 2, message);
    if (json_string(failure, "advice", NULL)) {
        screen_add(screen, YELLOW, "  Advice: ");
        screen_prose(screen, PLAIN, 2, json_string(failure, "advice", ""));
    }
}

/* The objective comes first, since a narrow terminal drops the last columns. */
static Json *metric_names(const Json *search, const Json *reports) {
    Json *names = json_object();
    json_add(names, format_metric_name(search), NULL);
    JSON_EACH (report, reports)
        JSON_EACH (metric, json_get(report, "metrics"))
            if (!json_get(names, metric->string))
                json_add(names, metric->string, NULL);
    return names;
}

static void view_reports(Screen *screen, const Json *search, const Json *reports, const char *title,
                         const Json *best_epoch) {
    g_autoptr(Json) names = metric_names(search, reports);
    g_autoptr(Table) table = table_new();
    table_column(table, title, COLUMN_RIGHT);
    JSON_EACH (name, names)
        table_column(table, name->string, COLUMN_RIGHT | COLUMN_OPTIONAL);
    JSON_EACH (report, reports) {
        const Json *epoch = json_get(report, "epoch"), *metrics = json_get(report, "metrics");
        Style style = cJSON_Compare(epoch, best_epoch, true) ? BOLD : PLAIN;
        table_take(table, style, format_value(epoch, false));
        JSON_EACH (name, names)
            table_take(table, style, format_score(json_get(metrics, name->string)));
    }
    if (!json_first(reports))
        return;
    screen_end_line(screen);
    if (!table_draw(table, screen))
        screen_prose(screen, DIM, 0, "More metrics show in a wider terminal, or through a pipe.");
}

static void view_details(Screen *screen, const Json *trial) {
    static const char *const fields[][2] = {
        {"Repeats trial", "repeats"}, {"Seed", "seed"},  {"Attempt", "attempt"},
        {"Device", "device"},         {"Folder", "dir"}, {"Model", "model_dir"},
    };
    g_autofree char *time = format_duration(json_get(trial, "elapsed_s"));
    g_autofree char *facts = format_pairs(json_get(trial, "facts"));
    view_field(screen, "Time", time);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        const Json *value = json_get(trial, fields[i][1]);
        g_autofree char *text = cJSON_IsNull(value) ? NULL : format_value(value, true);
        view_field(screen, fields[i][0], text);
    }
    view_field(screen, "Ran with", facts);
}

void view_trial(Screen *screen, const Json *search, const Json *trial) {
    const Json *failure = json_get(trial, "failure");
    screen_add(screen, BOLD, "Trial %" G_GINT64_FORMAT " of %s: ", json_int(trial, "number", 0),
               search_name(search));
    screen_add(screen, style_of_state(trial), "%s", json_string(trial, "state", ""));
    if (json_int(trial, "rank", 0))
        screen_add(screen, PLAIN, ", rank %" G_GINT64_FORMAT, json_int(trial, "rank", 0));
    add_score(screen, search, trial);
    view_parameters(screen, trial);
    view_reports(screen, search, json_get(trial, "epochs"), "Epoch", json_get(trial, "best_epoch"));
    view_reports(screen, search, json_get(trial, "evaluations"), "Unranked", NULL);
    screen_end_line(screen);
    view_details(screen, trial);
    if (!cJSON_IsObject(failure))
        return;
    screen_end_line(screen);
    screen_line(screen, RED, "Failed (%s):", json_string(failure, "kind", ""));
    view_failure(screen, failure, true);
}
