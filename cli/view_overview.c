#include "cli/view_overview.h"

#include <math.h>

#include "cli/format.h"
#include "cli/lookup.h"
#include "cli/table.h"

enum { BAR_WIDTH = 10 };

static char *gpu_activity(const Json *gpu) {
    GString *text = g_string_new(json_string(gpu, "note", NULL));
    JSON_EACH (use, json_get(gpu, "trials"))
        g_string_append_printf(text, "%s%s trial %" G_GINT64_FORMAT, text->len ? ", " : "",
                               json_string(use, "search", ""), json_int(use, "trial", 0));
    return g_string_free(text->len ? text : g_string_append(text, "idle"), FALSE);
}

static void view_gpus(Screen *screen, const Json *gpus) {
    g_autoptr(Table) table = table_new();
    table_column(table, "GPU", COLUMN_RIGHT);
    table_column(table, "Name", COLUMN_SHRINKS);
    table_column(table, "Memory", COLUMN_RIGHT | COLUMN_OPTIONAL);
    table_column(table, "Granted", COLUMN_OPTIONAL);
    table_column(table, "Doing", COLUMN_SHRINKS);
    JSON_EACH (gpu, gpus) {
        table_take(table, PLAIN, format_value(json_get(gpu, "index"), true));
        table_cell(table, PLAIN, json_string(gpu, "name", ""));
        table_take(table, PLAIN,
                   g_strdup_printf("%.1f/%.0f GiB", json_number(gpu, "memory_used_mib", 0) / 1024,
                                   json_number(gpu, "memory_mib", 0) / 1024));
        table_take(table, CYAN, format_bar(screen, json_number(gpu, "share_used", 0), BAR_WIDTH));
        table_take(table, json_string(gpu, "note", NULL) ? YELLOW : PLAIN, gpu_activity(gpu));
    }
    table_draw(table, screen);
}

static void view_machine(Screen *screen, const Json *machine) {
    const Json *gpus = json_get(machine, "gpus");
    double running = json_number(machine, "running", 0);
    if (json_string(machine, "held", NULL))
        screen_prose(screen, RED, 0, json_string(machine, "held", ""));
    g_autofree char *load =
        g_strdup_printf("%.0f trial%s running; %.0f of %.0f cores free%s", running,
                        running == 1 ? "" : "s", json_number(machine, "free_cores", 0),
                        json_number(machine, "cores", 0), json_first(gpus) ? "" : "; no GPU");
    screen_prose(screen, DIM, 0, load);
    if (json_first(gpus))
        view_gpus(screen, gpus);
}

static char *search_progress(const Screen *screen, const Json *search) {
    double fraction = json_number(json_get(search, "progress"), "fraction", NAN);
    if (search_has_ended(search) || !isfinite(fraction))
        return NULL;
    g_autofree char *bar = format_bar(screen, fraction, BAR_WIDTH);
    return g_strdup_printf("%s%s%.0f%%", bar, *bar ? " " : "", floor(100 * fraction));
}

static char *search_problems(const Json *search) {
    int64_t failed = json_int(json_get(search, "counts"), "failed", 0);
    GString *text = g_string_new(NULL);
    if (failed)
        g_string_append_printf(text, "%" G_GINT64_FORMAT " failed", failed);
    JSON_EACH (warning, json_get(search, "warnings"))
        g_string_append_printf(text, "%s%s", text->len ? ", " : "",
                               json_string(warning, "kind", ""));
    return g_string_free(text, FALSE);
}

static void add_search(Table *table, const Screen *screen, const Json *search) {
    const Json *left = json_get(json_get(search, "progress"), "seconds_left");
    table_cell(table, BOLD, search_name(search));
    table_cell(table, style_of_state(search), json_string(search, "state", ""));
    table_take(table, CYAN, search_progress(screen, search));
    table_take(table, PLAIN, format_duration(state_is(search, "running") ? left : NULL));
    table_take(table, PLAIN, g_strdup_printf("%" G_GINT64_FORMAT, count_trials(search)));
    table_take(table, PLAIN, format_score(json_get(json_get(search, "best"), "objective")));
    table_cell(table, DIM, format_metric_name(search));
    table_take(table, YELLOW, search_problems(search));
    table_take(table, DIM, format_duration(json_get(search, "elapsed_s")));
}

static Table *searches_table(void) {
    Table *table = table_new();
    table_column(table, "Search", COLUMN_LEFT);
    table_column(table, "State", COLUMN_LEFT);
    table_column(table, "Progress", COLUMN_OPTIONAL);
    table_column(table, "Left", COLUMN_RIGHT | COLUMN_OPTIONAL);
    table_column(table, "Trials", COLUMN_RIGHT | COLUMN_OPTIONAL);
    table_column(table, "Best", COLUMN_RIGHT);
    table_column(table, "Metric", COLUMN_OPTIONAL);
    table_column(table, "Problems", COLUMN_SHRINKS | COLUMN_OPTIONAL);
    table_column(table, "Time", COLUMN_RIGHT | COLUMN_OPTIONAL);
    return table;
}

static void view_waits(Screen *screen, const Json *searches) {
    JSON_EACH (search, searches)
        if (!search_has_ended(search) && json_string(search, "message", NULL)) {
            screen_add(screen, BOLD, "%s: ", search_name(search));
            screen_prose(screen, PLAIN, 2, json_string(search, "message", ""));
        }
}

void view_overview(Screen *screen, const Json *machine, const Json *searches, int64_t most) {
    g_autoptr(Table) table = searches_table();
    int64_t seen = 0;
    view_machine(screen, machine);
    screen_end_line(screen);
    JSON_EACH (search, searches)
        if (seen++ < most)
            add_search(table, screen, search);
    if (seen)
        table_draw(table, screen);
    else
        screen_line(screen, PLAIN, "No searches yet. `fthpo run --help` shows how to start one.");
    if (seen > most)
        screen_line(screen, DIM, "and %" G_GINT64_FORMAT " older", seen - most);
    view_waits(screen, searches);
}
