#include "cli/run.h"

#include <signal.h>
#include <string.h>

#include "cli/follow.h"
#include "cli/format.h"
#include "cli/lookup.h"
#include "cli/submission.h"
#include "cli/view_search.h"

enum { REPORT_TOP = 20, EXIT_INTERRUPTED = 128 + SIGINT };

static void on_interrupt(int number G_GNUC_UNUSED) {}

/* The handler serves once, so its absence records the first Ctrl-C, and a second ends us. */
static void catch_interrupt(void) {
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
}

static bool was_interrupted(void) {
    struct sigaction action;
    return sigaction(SIGINT, NULL, &action) == 0 && action.sa_handler != on_interrupt;
}

static bool ended_or_interrupted(const Json *search) {
    return search_has_ended(search) || was_interrupted();
}

static bool is_prepared(const Json *search) {
    return !state_is(search, "preparing");
}

/* Reading a large file or asking the Hub takes a while, and the reply waits for it. */
static Json *send_spec(Invocation *call, const char *path, const Json *body, Error *error) {
    if (call->err->terminal) {
        screen_line(call->err, DIM, "Checking...");
        screen_show_frame(call->err);
    }
    Json *search = api_change(call->api, "POST", path, body, error);
    screen_flush(call->err);
    if (!search && option(call, "objective") && !option(call, "direction") &&
        strstr(error->message, "direction"))
        error_append(error,
                     "\nOn the command line, add --direction maximize or --direction minimize.");
    return search;
}

static bool was_accepted(const Json *search, Error *error) {
    const Json *refusal = json_get(search, "error");
    if (!cJSON_IsObject(refusal))
        return true;
    return error_set(error, json_bool(refusal, "input", false) ? ERROR_INPUT : ERROR_SYSTEM, "%s",
                     json_string(refusal, "message", ""));
}

static bool conclude(Invocation *call, const Json *search, Error *error) {
    if (!was_accepted(search, error))
        return false;
    if (!print_if_json(call, search) &&
        !view_report(call->out, call->api, search, REPORT_TOP, true, error))
        return false;
    if (!state_is(search, "completed"))
        return error_set(error, ERROR_CONFLICT, "%s %s", search_name(search),
                         state_is(search, "failed") ? "failed" : "was cancelled");
    return lookup_winner(search, error);
}

static Screen *progress_screen(const Invocation *call) {
    return option(call, "json") ? call->err : call->out;
}

static void explain_pause(Screen *screen, const Json *search) {
    screen_end_line(screen);
    screen_line(screen, YELLOW, "Paused. `fthpo resume %s` carries on; `fthpo cancel %s` ends it.",
                search_name(search), search_name(search));
    if (json_int(json_get(search, "counts"), "running", 0))
        screen_prose(screen, PLAIN, 0,
                     "Running trials pause at their next report if they can, and otherwise run to "
                     "their end.");
}

static bool pause_search(Invocation *call, const Json *search, Error *error) {
    g_autofree char *path = search_path(search, "/pause");
    g_autoptr(Json) paused = state_is(search, "paused")
                                 ? json_copy(search)
                                 : api_change(call->api, "POST", path, NULL, error);
    if (!paused)
        return error_prefix(error, "can't pause %s", search_name(search));
    if (!print_if_json(call, paused) &&
        !view_report(call->out, call->api, paused, REPORT_TOP, false, error))
        return false;
    explain_pause(progress_screen(call), paused);
    call->exit_status = EXIT_INTERRUPTED;
    return true;
}

bool run_command(Invocation *call, Error *error) {
    g_autoptr(Json) body = submission_from(call, error);
    if (!body)
        return false;
    catch_interrupt();
    g_autoptr(Json) search = send_spec(call, "/searches", body, error);
    if (search && !progress_screen(call)->terminal)
        screen_line(progress_screen(call), PLAIN, "Started %s.", search_name(search));
    if (!search || !follow(call->api, progress_screen(call), &search, ended_or_interrupted, error))
        return false;
    return (search_has_ended(search) ? conclude : pause_search)(call, search, error);
}

bool wait_command(Invocation *call, Error *error) {
    g_autoptr(Json) search = lookup_search(call->api, operand(call, 0), error);
    return search && follow(call->api, progress_screen(call), &search, search_has_ended, error) &&
           conclude(call, search, error);
}

bool submit_command(Invocation *call, Error *error) {
    g_autoptr(Json) body = submission_from(call, error);
    g_autoptr(Json) search = body ? send_spec(call, "/searches", body, error) : NULL;
    if (!search || !follow(call->api, call->err, &search, is_prepared, error) ||
        !was_accepted(search, error))
        return false;
    if (!print_if_json(call, search))
        screen_line(call->out, PLAIN, "%s", search_name(search));
    return true;
}

static void view_plan(Screen *screen, const Json *search) {
    const Json *spec = json_get(search, "spec");
    screen_add(screen, GREEN, "%s is ready to run", search_name(search));
    screen_add(screen, PLAIN, ": %s %s",
               json_string(json_get(search, "objective"), "direction", ""),
               format_metric_name(search));
    if (json_int(spec, "trials", 0))
        screen_add(screen, PLAIN, " in %" G_GINT64_FORMAT " trials", json_int(spec, "trials", 0));
    screen_line(screen, PLAIN, "%s", json_first(json_get(spec, "space")) ? " over" : "");
    JSON_EACH (parameter, json_get(spec, "space")) {
        g_autofree char *range = json_print(parameter);
        screen_line(screen, PLAIN, "  %s: %s", parameter->string, range);
    }
}

bool check_command(Invocation *call, Error *error) {
    g_autoptr(Json) body = submission_from(call, error);
    g_autoptr(Json) search = body ? send_spec(call, "/checks", body, error) : NULL;
    if (!search || print_if_json(call, search))
        return search;
    view_summary(call->out, search);
    view_plan(call->out, search);
    return true;
}
