#include "cli/lookup.h"

#include "cli/suggest.h"

const char *search_name(const Json *search) {
    return json_string(search, "name", "");
}

char *search_path(const Json *search, const char *tail) {
    g_autofree char *name = g_uri_escape_string(search_name(search), NULL, FALSE);
    return g_strconcat("/searches/", name, tail, NULL);
}

bool state_is(const Json *subject, const char *state) {
    return g_str_equal(json_string(subject, "state", ""), state);
}

bool search_has_ended(const Json *search) {
    return state_is(search, "completed") || state_is(search, "failed") ||
           state_is(search, "cancelled");
}

static Json *latest_search(Api *api, Error *error) {
    g_autoptr(Json) list = api_get(api, error, "/searches");
    const Json *latest = json_first(json_get(list, "searches"));
    if (list && !latest)
        error_set(error, ERROR_NOT_FOUND, "there is no search yet; `fthpo run` starts one");
    return latest ? json_copy(latest) : NULL;
}

static void explain_missing(Api *api, const char *name, Error *error) {
    g_autoptr(Json) list = api_get(api, error, "/searches");
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    JSON_EACH (search, json_get(list, "searches"))
        g_ptr_array_add(names, (char *)search_name(search));
    error_set(error, ERROR_NOT_FOUND, "there is no search named '%s'", name);
    if (!suggest(error, name, names))
        error_append(error, "; `fthpo status` lists them");
}

Json *lookup_search(Api *api, const char *name, Error *error) {
    if (!name)
        return latest_search(api, error);
    g_autofree char *escaped = g_uri_escape_string(name, NULL, FALSE);
    g_autoptr(Json) search = api_get(api, error, "/searches/%s", escaped);
    if (json_get(search, "name"))
        return g_steal_pointer(&search);
    if (search || error->kind == ERROR_NOT_FOUND)
        explain_missing(api, name, error);
    return NULL;
}

const Json *lookup_winner(const Json *search, Error *error) {
    const Json *best = json_get(search, "best");
    if (cJSON_IsObject(best))
        return best;
    error_set(error, ERROR_CONFLICT, "%s has no result%s; see `fthpo status %s`",
              search_name(search), search_has_ended(search) ? "" : " yet", search_name(search));
    return NULL;
}

bool lookup_trial_number(const Invocation *call, Json **search, int64_t *number, Error *error) {
    const char *trial = operand(call, call->operands->len - 1);
    bool best = g_str_equal(trial, "best");
    if (!best && !g_ascii_string_to_signed(trial, 10, 0, G_MAXINT32, number, NULL))
        return error_set(error, ERROR_INPUT,
                         "'%s' is not a trial; give its number or `best`, as in `fthpo %s %s 3`",
                         trial, call->command->name, operand(call, 0));
    *search = lookup_search(call->api, operand(call, 1) ? operand(call, 0) : NULL, error);
    if (!*search || !best)
        return *search;
    const Json *winner = lookup_winner(*search, error);
    *number = json_int(winner, "number", 0);
    return winner;
}

Json *lookup_trial(const Invocation *call, Json **search, Error *error) {
    int64_t number = 0;
    if (!lookup_trial_number(call, search, &number, error))
        return NULL;
    g_autofree char *path = search_path(*search, "/trials");
    return api_get(call->api, error, "%s/%" G_GINT64_FORMAT, path, number);
}
