#include "cli/view_ranking.h"

#include <math.h>
#include <string.h>

#include "cli/format.h"
#include "cli/table.h"

enum { TRIAL_BAR_WIDTH = 12 };

/* One scale for every sparkline, so that they can be compared. */
typedef struct {
    double low, high;
} Scale;

static Scale scale_of(const Json *trials) {
    Scale scale = {INFINITY, -INFINITY};
    JSON_EACH (trial, trials)
        JSON_EACH (point, json_get(trial, "curve")) {
            double value = cJSON_GetNumberValue(cJSON_GetArrayItem(point, 1));
            scale = (Scale){fmin(scale.low, value), fmax(scale.high, value)};
        }
    return scale;
}

static bool has_curves(const Json *trials) {
    JSON_EACH (trial, trials)
        if (cJSON_GetArraySize(json_get(trial, "curve")) > 1)
            return true;
    return false;
}

static Json *parameter_names(const Json *trials) {
    Json *names = json_object();
    JSON_EACH (trial, trials)
        JSON_EACH (parameter, json_get(trial, "params"))
            if (!json_get(names, parameter->string))
                json_add(names, parameter->string, NULL);
    return names;
}

/* Long names differ at their ends, so a narrow terminal gets those. */
static const char *short_title(const Screen *screen, const char *name) {
    bool narrow = screen->columns && screen->columns < 120;
    static const char *const prefixes[] = {"per_device_train_", "num_train_"};
    for (size_t i = 0; narrow && i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(name, prefixes[i]))
            return name + strlen(prefixes[i]);
    return name;
}

static char *whole_number(const Json *trial, const char *key) {
    const Json *value = json_get(trial, key);
    return cJSON_IsNumber(value) ? format_value(value, false) : NULL;
}

static char *last_epoch(const Json *trial) {
    const Json *first = json_first(json_get(trial, "curve"));
    return first ? format_value(json_first(first->prev ? first->prev : first), false) : NULL;
}

static void add_ranked(Table *table, const Screen *screen, const Json *trial, const Json *names,
                       const Scale *scale) {
    Style style = json_int(trial, "rank", 0) == 1 ? BOLD : PLAIN;
    const Json *curve = scale ? json_get(trial, "curve") : NULL;
    table_take(table, style, whole_number(trial, "rank"));
    table_take(table, style, whole_number(trial, "number"));
    table_take(table, DIM, whole_number(trial, "repeats"));
    table_cell(table, style_of_state(trial), json_string(trial, "state", ""));
    table_take(table, style, format_score(json_get(trial, "objective")));
    table_take(table, CYAN,
               curve ? format_sparkline(screen, curve, scale->low, scale->high) : NULL);
    JSON_EACH (name, names)
        table_take(table, style,
                   format_value(json_get(json_get(trial, "params"), name->string), false));
    table_take(table, DIM, curve ? last_epoch(trial) : NULL);
    table_take(table, DIM, format_duration(json_get(trial, "elapsed_s")));
}

static void draw(Table *table, Screen *screen, const Json *page) {
    int64_t more = json_int(page, "total", 0) - cJSON_GetArraySize(json_get(page, "trials"));
    if (!json_first(json_get(page, "trials")))
        return;
    screen_end_line(screen);
    table_draw(table, screen);
    if (more > 0)
        screen_line(screen, DIM, "and %" G_GINT64_FORMAT " more", more);
}

void view_ranking(Screen *screen, const Json *search, const Json *page) {
    const Json *trials = json_get(page, "trials");
    g_autoptr(Json) names = parameter_names(trials);
    g_autoptr(Table) table = table_new();
    Scale scale = scale_of(trials);
    bool curves = has_curves(trials);
    table_column(table, "Rank", COLUMN_RIGHT);
    table_column(table, "Trial", COLUMN_RIGHT);
    table_column(table, "Repeats", COLUMN_RIGHT | COLUMN_OPTIONAL);
    table_column(table, "State", COLUMN_LEFT);
    table_column(table, format_metric_name(search), COLUMN_RIGHT);
    table_column(table, "Curve", COLUMN_OPTIONAL);
    JSON_EACH (name, names)
        table_column(table, short_title(screen, name->string),
                     COLUMN_RIGHT | COLUMN_SHRINKS | COLUMN_OPTIONAL);
    table_column(table, "Epochs", COLUMN_RIGHT | COLUMN_OPTIONAL);
    table_column(table, "Time", COLUMN_RIGHT | COLUMN_OPTIONAL);
    JSON_EACH (trial, trials)
        add_ranked(table, screen, trial, names, curves ? &scale : NULL);
    draw(table, screen, page);
}

static char *trial_progress(const Screen *screen, const Json *trial) {
    const Json *progress = json_get(trial, "progress");
    double step = json_number(progress, "step", 0), steps = json_number(progress, "steps", 0);
    g_autofree char *bar = format_bar(screen, step / steps, TRIAL_BAR_WIDTH);
    g_autofree char *epoch = last_epoch(trial);
    if (steps > 0)
        return g_strdup_printf("%s%s%.0f/%.0f", bar, *bar ? " " : "", step, steps);
    if (json_string(progress, "message", NULL))
        return g_strdup(json_string(progress, "message", ""));
    return epoch ? g_strconcat("epoch ", epoch, NULL) : NULL;
}

void view_running(Screen *screen, const Json *page) {
    g_autoptr(Table) table = table_new();
    table_column(table, "Running", COLUMN_RIGHT);
    table_column(table, "Progress", COLUMN_LEFT);
    table_column(table, "On", COLUMN_OPTIONAL);
    table_column(table, "Time", COLUMN_RIGHT | COLUMN_OPTIONAL);
    table_column(table, "Parameters", COLUMN_SHRINKS | COLUMN_OPTIONAL);
    JSON_EACH (trial, json_get(page, "trials")) {
        table_take(table, PLAIN, whole_number(trial, "number"));
        table_take(table, CYAN, trial_progress(screen, trial));
        table_cell(table, PLAIN, json_string(trial, "device", ""));
        table_take(table, DIM, format_duration(json_get(trial, "elapsed_s")));
        table_take(table, DIM, format_pairs(json_get(trial, "params")));
    }
    draw(table, screen, page);
}

void view_confirmation(Screen *screen, const Json *confirmation) {
    g_autoptr(Table) table = table_new();
    table_column(table, "Confirmed", COLUMN_RIGHT);
    table_column(table, "Mean, which ranks it", COLUMN_RIGHT);
    table_column(table, "Spread", COLUMN_RIGHT);
    table_column(table, "Seeds", COLUMN_RIGHT);
    JSON_EACH (leader, json_get(confirmation, "trials")) {
        table_take(table, PLAIN, whole_number(leader, "number"));
        table_take(table, PLAIN, format_score(json_get(leader, "mean")));
        table_take(table, PLAIN, format_score(json_get(leader, "spread")));
        table_take(table, PLAIN, format_value(json_get(leader, "seeds"), false));
    }
    draw(table, screen, confirmation);
    if (json_string(confirmation, "message", NULL))
        screen_prose(screen, PLAIN, 0, json_string(confirmation, "message", ""));
}
