#include "cli/status.h"

#include "cli/lookup.h"
#include "cli/view_overview.h"
#include "cli/view_search.h"
#include "cli/view_trial.h"

enum { WATCH_PERIOD_MS = 1000, FEWEST_ROWS = 10, OTHER_ROWS = 16, MOST_ROWS = 10000 };

static int64_t rows_to_show(const Screen *screen, int64_t top) {
    if (top)
        return MIN(top, MOST_ROWS);
    return screen->terminal ? MAX(FEWEST_ROWS, screen->rows - OTHER_ROWS) : MOST_ROWS;
}

static bool draw_overview(Invocation *call, int64_t top, Error *error) {
    g_autoptr(Json) list = api_get(call->api, error, "/searches");
    if (!list || print_if_json(call, list))
        return list;
    g_autoptr(Json) machine = api_get(call->api, error, "/machine");
    if (machine)
        view_overview(call->out, machine, json_get(list, "searches"), rows_to_show(call->out, top));
    return machine;
}

static bool draw_search(Invocation *call, int64_t top, Error *error) {
    g_autoptr(Json) search = lookup_search(call->api, operand(call, 0), error);
    if (!search || print_if_json(call, search))
        return search;
    if (option(call, "watch") && call->out->terminal)
        return view_live(call->out, call->api, search, top, error);
    return view_report(call->out, call->api, search, rows_to_show(call->out, top),
                       state_is(search, "failed"), error);
}

bool status_command(Invocation *call, Error *error) {
    int64_t top = 0;
    if (!option_count(call, "top", &top, error))
        return false;
    while (operand(call, 0) ? draw_search(call, top, error) : draw_overview(call, top, error)) {
        if (!option(call, "watch") || !screen_show_frame(call->out))
            return true;
        api_be_patient(call->api);
        g_usleep(WATCH_PERIOD_MS * 1000UL);
    }
    return false;
}

bool show_command(Invocation *call, Error *error) {
    g_autoptr(Json) search = NULL;
    g_autoptr(Json) trial = lookup_trial(call, &search, error);
    if (trial && !print_if_json(call, trial))
        view_trial(call->out, search, trial);
    return trial;
}

bool best_command(Invocation *call, Error *error) {
    g_autoptr(Json) search = lookup_search(call->api, operand(call, 0), error);
    const Json *winner = search ? lookup_winner(search, error) : NULL;
    if (winner && !print_if_json(call, winner))
        view_winner(call->out, search, winner);
    return winner;
}
