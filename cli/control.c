#include "cli/control.h"

#include "cli/local_daemon.h"
#include "cli/lookup.h"

enum { POLL_MS = 5, RETRY_MS = 50, EXIT_LIMIT_MS = 60 * 1000 };

static Json *steer(Invocation *call, const char *action, const Json *body, Error *error) {
    g_autoptr(Json) search = lookup_search(call->api, operand(call, 0), error);
    g_autofree char *path = search ? search_path(search, action) : NULL;
    return path ? api_change(call->api, "POST", path, body, error) : NULL;
}

static bool confirm(Invocation *call, const Json *search, const char *next, const char *does) {
    if (!search || print_if_json(call, search))
        return search;
    screen_line(call->out, PLAIN, "%s is %s; `fthpo %s %s` %s.", search_name(search),
                json_string(search, "state", ""), next, search_name(search), does);
    return true;
}

bool pause_command(Invocation *call, Error *error) {
    g_autoptr(Json) search = steer(call, "/pause", NULL, error);
    return confirm(call, search, "resume", "carries on");
}

bool resume_command(Invocation *call, Error *error) {
    g_autoptr(Json) body = json_object();
    int64_t trials = 0;
    if (!option_count(call, "trials", &trials, error))
        return false;
    if (trials)
        json_set_number(body, "trials", (double)trials);
    g_autoptr(Json) search = steer(call, "/resume", body, error);
    return confirm(call, search, "wait", "follows it");
}

bool cancel_command(Invocation *call, Error *error) {
    g_autoptr(Json) search = steer(call, "/cancel", NULL, error);
    return confirm(call, search, "status", "shows its results");
}

/* The trials of a search that was just cancelled take a moment to exit. */
static bool remove_search(Api *api, const Json *search, Error *error) {
    g_autofree char *path = search_path(search, "");
    for (int waited_ms = 0;; waited_ms += RETRY_MS) {
        g_autoptr(Json) reply = api_change(api, "DELETE", path, NULL, error);
        if (reply || error->kind != ERROR_CONFLICT || !search_has_ended(search) ||
            waited_ms > EXIT_LIMIT_MS)
            return reply;
        g_usleep(RETRY_MS * 1000UL);
    }
}

bool rm_command(Invocation *call, Error *error) {
    for (guint i = 0; operand(call, i); i++) {
        g_autoptr(Json) search = lookup_search(call->api, operand(call, i), error);
        if (!search || !remove_search(call->api, search, error))
            return false;
        screen_line(call->out, PLAIN, "Deleted %s.", search_name(search));
    }
    return true;
}

static bool await_exit(Error *error) {
    for (int waited_ms = 0; local_daemon_lives(); waited_ms += POLL_MS) {
        if (waited_ms > EXIT_LIMIT_MS)
            return error_set(
                error, ERROR_SYSTEM,
                "the daemon hasn't stopped after a minute; see daemon.log in its home");
        g_usleep(POLL_MS * 1000UL);
    }
    return true;
}

bool shutdown_command(Invocation *call, Error *error) {
    bool local = !api_is_remote(call->api);
    if (local && !local_daemon_lives()) {
        screen_line(call->out, PLAIN, "No daemon is running.");
        return true;
    }
    api_never_start(call->api);
    g_autoptr(Json) reply = api_change(call->api, "POST", "/shutdown", NULL, error);
    /* A local daemon that went without an answer has stopped all the same. */
    if (!reply && !(local && error->kind == ERROR_UNAVAILABLE))
        return false;
    if (local && !await_exit(error))
        return false;
    screen_line(call->out, PLAIN, "The daemon has stopped.");
    return true;
}
