#include "cli/view_search.h"

#include <math.h>

#include "cli/format.h"
#include "cli/lookup.h"
#include "cli/view_ranking.h"
#include "cli/view_trial.h"

enum { BAR_WIDTH = 20, MOST_RUNNING = 8, LIVE_NOTICES = 3, HEADING_ROWS = 9 };

static void view_warning(Screen *screen, const Json *warning) {
    screen_add(screen, YELLOW, "Warning (%s): ", json_string(warning, "kind", ""));
    screen_prose(screen, PLAIN, 2, json_string(warning, "message", ""));
}

void view_summary(Screen *screen, const Json *search) {
    JSON_EACH (line, json_get(search, "summary"))
        if (cJSON_IsString(line))
            screen_prose(screen, PLAIN, 0, line->valuestring);
    JSON_EACH (warning, json_get(search, "warnings"))
        view_warning(screen, warning);
}

static void add_bar(Screen *screen, double fraction) {
    g_autofree char *bar = format_bar(screen, fraction, MIN(BAR_WIDTH, screen->columns / 5));
    screen_add(screen, CYAN, "%s%s", bar, *bar ? " " : "");
    if (isfinite(fraction))
        screen_add(screen, PLAIN, "%3.0f%%  ", floor(100 * fraction));
}

static void add_preparation(Screen *screen, const Json *progress) {
    const char *message = json_string(progress, "message", "reading the data and the model");
    double step = json_number(progress, "step", 0), steps = json_number(progress, "steps", 0);
    add_bar(screen, steps > 0 ? step / steps : NAN);
    screen_add(screen, PLAIN, "%s", message);
    if (steps > 0 && g_ascii_strncasecmp(message, "download", sizeof "download" - 1) == 0)
        screen_add(screen, PLAIN, ", %.0f of %.0f MB", step / 1e6, steps / 1e6);
}

static void add_progress(Screen *screen, const Json *search) {
    const Json *progress = json_get(search, "progress");
    if (state_is(search, "preparing")) {
        add_preparation(screen, progress);
        return;
    }
    g_autofree char *counts = format_counts(search);
    g_autofree char *elapsed = format_duration(json_get(search, "elapsed_s"));
    g_autofree char *left = format_duration(json_get(progress, "seconds_left"));
    if (!search_has_ended(search))
        add_bar(screen, json_number(progress, "fraction", NAN));
    if (*left && state_is(search, "running"))
        screen_add(screen, BOLD, "%s left  ", left);
    screen_add(screen, PLAIN, "%s in %s", counts, elapsed);
}

/* The name, state and objective; the progress, with the time left; and why it waits or ended. */
static void view_heading(Screen *screen, const Json *search) {
    const char *direction = json_string(json_get(search, "objective"), "direction", NULL);
    screen_add(screen, BOLD, "%s  ", search_name(search));
    screen_add(screen, style_of_state(search), "%s  ", json_string(search, "state", ""));
    if (direction)
        screen_add(screen, DIM, "%s %s", direction, format_metric_name(search));
    screen_end_line(screen);
    add_progress(screen, search);
    screen_end_line(screen);
    if (json_string(search, "message", NULL))
        screen_prose(screen, state_is(search, "failed") ? RED : PLAIN, 0,
                     json_string(search, "message", ""));
}

void view_progress_line(Screen *screen, const Json *search) {
    g_autofree char *best = format_score(json_get(json_get(search, "best"), "objective"));
    add_progress(screen, search);
    if (*best)
        screen_add(screen, PLAIN, "; best %s %s", format_metric_name(search), best);
    if (!state_is(search, "running") && !state_is(search, "preparing"))
        screen_add(screen, PLAIN, "; %s", json_string(search, "state", ""));
    if (json_string(search, "message", NULL))
        screen_add(screen, PLAIN, "; %s", json_string(search, "message", ""));
    screen_end_line(screen);
}

static void view_failure_group(Screen *screen, const Json *group, bool traceback) {
    int64_t count = json_int(group, "count", 0), listed = 0;
    screen_end_line(screen);
    screen_add(screen, RED, "%" G_GINT64_FORMAT " trial%s failed (%s)", count,
               count == 1 ? "" : "s", json_string(group, "kind", ""));
    JSON_EACH (number, json_get(group, "trials"))
        if (listed < MOST_RUNNING)
            screen_add(screen, DIM, "%s %d", listed++ ? "," : ":", number->valueint);
    screen_line(screen, DIM, "%s", listed < count ? ", ..." : "");
    view_failure(screen, group, traceback);
}

static void view_problems(Screen *screen, const Json *search, bool tracebacks) {
    JSON_EACH (warning, json_get(search, "warnings")) {
        screen_end_line(screen);
        view_warning(screen, warning);
    }
    JSON_EACH (group, json_get(search, "failures")) {
        view_failure_group(screen, group, tracebacks);
        const Json *first = json_first(json_get(group, "trials"));
        if (first)
            screen_line(screen, DIM, "  See `fthpo %s %s %d`.", tracebacks ? "logs" : "show",
                        search_name(search), first->valueint);
    }
}

/* One line each, since a frame is cut to fit. Returns the lines used. */
static int view_notices(Screen *screen, const Json *search) {
    int used = 0;
    JSON_EACH (group, json_get(search, "failures"))
        if (used++ < LIVE_NOTICES)
            screen_line(screen, RED, "%" G_GINT64_FORMAT " failed: %s", json_int(group, "count", 0),
                        json_string(group, "message", ""));
    JSON_EACH (warning, json_get(search, "warnings"))
        if (used++ < LIVE_NOTICES)
            screen_line(screen, YELLOW, "Warning: %s", json_string(warning, "message", ""));
    return MIN(used, LIVE_NOTICES);
}

static Json *fetch_trials(Api *api, const Json *search, const char *filter, int64_t limit,
                          Error *error) {
    g_autofree char *path = search_path(search, "/trials");
    return api_get(api, error, "%s?brief=true%s&limit=%" G_GINT64_FORMAT, path, filter, limit);
}

/* A running trial with no score yet would only repeat its row in the table above. */
static void drop_unscored_running(Json *page) {
    Json *trials = json_get(page, "trials");
    for (Json *trial = json_first(trials), *next = NULL; trial; trial = next) {
        next = trial->next;
        if (!state_is(trial, "running") || json_int(trial, "rank", 0))
            continue;
        cJSON_Delete(cJSON_DetachItemViaPointer(trials, trial));
        json_set_number(page, "total", json_number(page, "total", 0) - 1);
    }
}

static bool view_trials(Screen *screen, Api *api, const Json *search, int64_t top, Error *error) {
    int64_t active = json_int(json_get(search, "counts"), "running", 0);
    g_autoptr(Json) running =
        active ? fetch_trials(api, search, "&state=running&order=number", MOST_RUNNING, error)
               : json_object();
    g_autoptr(Json) ranked = running ? fetch_trials(api, search, "", MAX(top, 1), error) : NULL;
    if (!ranked)
        return false;
    drop_unscored_running(ranked);
    view_running(screen, running);
    view_ranking(screen, search, ranked);
    return true;
}

bool view_live(Screen *screen, Api *api, const Json *search, int64_t top, Error *error) {
    int64_t active = json_int(json_get(search, "counts"), "running", 0);
    view_heading(screen, search);
    int64_t room = screen->rows - HEADING_ROWS - view_notices(screen, search);
    room -= MIN(active, MOST_RUNNING + 1);
    return view_trials(screen, api, search, top > 0 ? MIN(top, room) : room, error);
}

static void view_importance(Screen *screen, const Json *importance) {
    g_autoptr(GString) text = g_string_new(NULL);
    JSON_EACH (share, importance)
        g_string_append_printf(text, "%s%s %.0f%%",
                               text->len ? ", " : "Importance: ", share->string,
                               100 * share->valuedouble);
    if (cJSON_GetArraySize(importance) > 1)
        screen_prose(screen, DIM, 0, text->str);
}

static void view_insights(Screen *screen, const Json *search) {
    const Json *confirmation = json_get(search, "confirmation");
    double saved = json_number(search, "epochs_saved", 0);
    view_importance(screen, json_get(search, "importance"));
    if (saved >= 1)
        screen_line(screen, DIM, "Early stopping saved %.0f epochs; %.0f were trained.", saved,
                    json_number(search, "epochs_trained", 0));
    view_confirmation(screen, confirmation);
}

bool view_report(Screen *screen, Api *api, const Json *search, int64_t top, bool tracebacks,
                 Error *error) {
    const Json *best = json_get(search, "best");
    view_heading(screen, search);
    if (!view_trials(screen, api, search, top, error))
        return false;
    view_insights(screen, search);
    if (cJSON_IsObject(best) && search_has_ended(search)) {
        screen_end_line(screen);
        view_winner(screen, search, best);
    }
    view_problems(screen, search, tracebacks);
    return true;
}
