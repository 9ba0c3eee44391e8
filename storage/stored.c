#include "storage/stored.h"

#include <inttypes.h>

#include "storage/statements.h"

enum { MOST_BEST_PARAMS = 1000 };

static SearchRecord *read_search(Query *query) {
    SearchRecord *search = search_record_new();
    columns_read(&search_table, search, query->row);
    return search;
}

static TrialRecord *read_trial(Query *query) {
    TrialRecord *trial = trial_record_new();
    columns_read(&trial_table, trial, query->row);
    return trial;
}

GPtrArray *stored_searches(Store *store, Error *error) {
    g_autoptr(GPtrArray) searches =
        g_ptr_array_new_with_free_func((GDestroyNotify)search_record_release);
    g_autoptr(Query) query = store_select(store, &search_table, "ORDER BY id", "");
    while (query_next(query))
        g_ptr_array_add(searches, read_search(query));
    return store_check(store, error) ? g_steal_pointer(&searches) : NULL;
}

void stored_lacks_search(const char *name, Error *error) {
    error_set(error, ERROR_NOT_FOUND, "there is no search named '%.80s'; `fthpo status` lists them",
              name);
}

SearchRecord *stored_search(Store *store, const char *name, Error *error) {
    g_autoptr(Query) query = store_select(store, &search_table, "WHERE name = ?", "s", name);
    if (query_next(query))
        return read_search(query);
    if (store_check(store, error))
        stored_lacks_search(name, error);
    return NULL;
}

TrialRecord *stored_trial(Store *store, int64_t search, int64_t number, Error *error) {
    g_autoptr(Query) query =
        store_select(store, &trial_table, "WHERE search = ? AND number = ?", "ii", search, number);
    if (query_next(query))
        return read_trial(query);
    if (store_check(store, error))
        error_set(error, ERROR_NOT_FOUND,
                  "the search has no trial %" PRId64 "; `fthpo status SEARCH` lists its trials",
                  number);
    return NULL;
}

static void read_curve(Store *store, const TrialRecord *trial, GArray *curve) {
    g_autoptr(Query) query =
        store_query(store,
                    "SELECT epoch, value FROM reports WHERE search = ? AND"
                    " trial = ? AND ranked = 1 AND value NOT NULL ORDER BY epoch",
                    "ii", trial->search, trial->number);
    g_array_set_size(curve, 0);
    while (query_next(query)) {
        CurvePoint point = {column_number(query->row, 0), column_number(query->row, 1)};
        g_array_append_val(curve, point);
    }
}

bool stored_trials(Store *store, int64_t search, TrialVisitor *visit, void *context, Error *error) {
    g_autoptr(GArray) curve = g_array_new(false, false, sizeof(CurvePoint));
    g_autoptr(Query) query =
        store_select(store, &trial_table, "WHERE search = ? ORDER BY number", "i", search);
    while (query_next(query)) {
        g_autoptr(TrialRecord) trial = read_trial(query);
        read_curve(store, trial, curve);
        visit(context, trial, curve);
    }
    return store_check(store, error);
}

bool stored_has_running(Store *store, int64_t search, bool *running, Error *error) {
    g_autoptr(Query) query = store_query(
        store,
        "SELECT 1 FROM trials WHERE search = ?1 AND number > 0 AND state = 'running' UNION ALL"
        " SELECT 1 FROM trials WHERE search = ?1 AND number = 0 AND state = 'running'",
        "i", search);
    *running = query_next(query);
    return store_check(store, error);
}

Json *stored_best_params(Store *store, const char *name, Error *error) {
    g_autoptr(SearchRecord) search = stored_search(store, name, error);
    if (!search)
        return NULL;
    g_autoptr(Json) list = json_array();
    g_autoptr(Query) query =
        store_query(store,
                    "SELECT params FROM trials WHERE search = ? AND number > 0"
                    " AND tier < ? ORDER BY tier, score, number LIMIT ?",
                    "iii", search->id, (int64_t)TIER_REPEAT, (int64_t)MOST_BEST_PARAMS);
    while (query_next(query))
        json_push(list, column_json(query->row, 0));
    return store_check(store, error) ? g_steal_pointer(&list) : NULL;
}

char *stored_action(Store *store, const TrialRecord *trial, double epoch, Error *error) {
    g_autoptr(Query) query =
        store_query(store,
                    "SELECT action FROM reports WHERE search = ? AND trial = ? AND attempt = ?"
                    " AND epoch = coalesce(?, epoch) ORDER BY ranked DESC, epoch DESC LIMIT 1",
                    "iiid", trial->search, trial->number, trial->attempt, epoch);
    if (query_next(query))
        return g_strdup((const char *)sqlite3_column_text(query->row, 0));
    if (store_check(store, error))
        error_set(error, ERROR_NOT_FOUND, "no such report");
    return NULL;
}

bool stored_is_in_state(Store *store, const char *name, SearchState state) {
    g_autoptr(Query) query =
        store_query(store, "SELECT 1 FROM searches WHERE name = ? AND state = ?", "ss", name,
                    search_state_name(state));
    bool found = query_next(query);
    Error error;
    return store_check(store, &error) && found;
}
