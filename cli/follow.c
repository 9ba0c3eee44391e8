#include "cli/follow.h"

#include "cli/format.h"
#include "cli/lookup.h"
#include "cli/view_search.h"

enum { POLL_MS = 400, LIVE_TOP = 10, BUSY_LINE_PERIOD_MS = 2000, QUIET_LINE_PERIOD_MS = 60000 };

typedef struct {
    Api *api;
    Screen *screen;
    bool summarised;
    char *last_news;
    int64_t last_line_ms;
} Follower;

/* What is worth a new line in a log when it changes. */
static char *news_of(const Json *search) {
    const Json *progress = json_get(search, "progress");
    g_autofree char *counts = format_counts(search);
    int tenths =
        (int)(10 * json_number(progress, "step", 0) / MAX(1, json_number(progress, "steps", 1)));
    return g_strdup_printf("%s %s %s %d", json_string(search, "state", ""), counts,
                           json_string(progress, "message", ""), tenths);
}

static void log_progress(Follower *follower, const Json *search) {
    g_autofree char *news = news_of(search);
    int64_t now_ms = g_get_monotonic_time() / 1000;
    bool changed = g_strcmp0(news, follower->last_news) != 0;
    int64_t period_ms = changed ? BUSY_LINE_PERIOD_MS : QUIET_LINE_PERIOD_MS;
    bool first_of_preparing = !follower->last_news && state_is(search, "preparing");
    if (!first_of_preparing && now_ms - follower->last_line_ms < period_ms)
        return;
    view_progress_line(follower->screen, search);
    g_free(follower->last_news);
    follower->last_news = g_steal_pointer(&news);
    follower->last_line_ms = now_ms;
}

static void summarise(Follower *follower, const Json *search) {
    if (follower->summarised || state_is(search, "preparing") ||
        !json_first(json_get(search, "summary")))
        return;
    follower->summarised = true;
    view_summary(follower->screen, search);
    screen_end_line(follower->screen);
    screen_flush(follower->screen);
}

static bool draw(Follower *follower, const Json *search, Error *error) {
    if (!follower->screen->terminal)
        log_progress(follower, search);
    else if (!view_live(follower->screen, follower->api, search, LIVE_TOP, error))
        return false;
    return screen_show_frame(follower->screen) ||
           error_from_errno(error, "%s goes on, but its progress can't be shown",
                            search_name(search));
}

/* The daemon answers at once when the state changes. */
static bool refresh(Api *api, Json **search, Error *error) {
    g_autofree char *path = search_path(*search, "");
    Json *fresh = api_get(api, error, "%s?state=%s&wait=%d", path,
                          json_string(*search, "state", ""), POLL_MS);
    if (!fresh)
        return false;
    cJSON_Delete(*search);
    *search = fresh;
    return true;
}

bool follow(Api *api, Screen *screen, Json **search, FollowUntil done, Error *error) {
    Follower follower = {api, screen, .last_line_ms = g_get_monotonic_time() / 1000};
    bool fine = true;
    api_be_patient(api);
    for (summarise(&follower, *search); fine && !done(*search); summarise(&follower, *search))
        fine = draw(&follower, *search, error) && refresh(api, search, error);
    if (follower.last_news)
        screen_end_line(screen);
    g_free(follower.last_news);
    screen_flush(screen);
    return fine;
}
