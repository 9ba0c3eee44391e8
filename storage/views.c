#include "storage/views.h"

#include <inttypes.h>
#include <math.h>

#include "storage/layout.h"
#include "storage/statements.h"
#include "storage/stored.h"

enum { SHOWN_GROUPS = 20, SHOWN_IN_GROUP = 20 };

static int64_t whole(Query *query, int index) {
    return sqlite3_column_int64(query->row, index);
}

static void add_reports(Store *store, const TrialRecord *record, bool brief, Json *trial) {
    Json *curve = json_add(trial, "curve", json_array());
    Json *epochs = brief ? NULL : json_add(trial, "epochs", json_array());
    Json *evaluations = brief ? NULL : json_add(trial, "evaluations", json_array());
    g_autoptr(Query) query = store_query(store,
                                         "SELECT ranked, epoch, value, metrics FROM reports"
                                         " WHERE search = ? AND trial = ? ORDER BY ranked, epoch",
                                         "ii", record->search, record->number);
    while (query_next(query)) {
        double point[] = {column_number(query->row, 1), column_number(query->row, 2)};
        if (!isnan(point[1]))
            json_push(curve, cJSON_CreateDoubleArray(point, 2));
        if (brief)
            continue;
        Json *entry = json_push(whole(query, 0) ? epochs : evaluations, json_object());
        json_set_number(entry, "epoch", point[0]);
        json_add(entry, "metrics",
                 cJSON_CreateRaw((const char *)sqlite3_column_text(query->row, 3)));
    }
}

static void add_folders(const char *home, const char *search, const TrialRecord *record,
                        Json *trial) {
    g_autofree char *folder = trial_folder(home, search, record->number);
    g_autofree char *model = g_build_filename(folder, "model", NULL);
    bool kept = record->has_weights && g_file_test(model, G_FILE_TEST_EXISTS);
    json_set_string(trial, "dir", folder);
    json_set_string(trial, "model_dir", kept ? model : NULL);
}

/* Takes the record's documents. */
static Json *trial_json(const Viewer *viewer, const SearchRecord *search, TrialRecord *record,
                        int64_t rank, bool brief) {
    Json *trial = json_object();
    json_set_number(trial, "number", (double)record->number);
    json_add(trial, "rank",
             json_optional_number(record->tier == TIER_UNRANKED ? NAN : (double)rank));
    json_set_string(trial, "state", trial_state_name(record->state));
    json_add(trial, "params", g_steal_pointer(&record->params));
    json_set_number(trial, "seed", (double)record->seed);
    json_set_number(trial, "attempt", (double)record->attempt);
    json_add(trial, "repeats",
             json_optional_number(record->repeats ? (double)record->repeats : NAN));
    json_add(trial, "objective", json_optional_number(record->objective));
    json_add(trial, "best_epoch", json_optional_number(record->best_epoch));
    add_reports(viewer->store, record, brief, trial);
    add_folders(viewer->home, search->name, record, trial);
    json_set_string(trial, "device", record->device);
    json_add(trial, "facts", record->facts ? g_steal_pointer(&record->facts) : json_object());
    json_add(trial, "started_at", json_optional_number(record->started_at));
    json_add(trial, "ended_at",
             json_optional_number(record->state > TRIAL_PAUSED ? record->ended_at : NAN));
    json_set_number(trial, "elapsed_s", record->elapsed_s);
    json_add(trial, "progress", NULL);
    if (brief)
        cJSON_Delete(json_take(record->failure, "traceback"));
    json_add(trial, "failure",
             record->state == TRIAL_FAILED ? g_steal_pointer(&record->failure) : NULL);
    if (record->state == TRIAL_RUNNING)
        viewer->add_live(viewer->context, search->name, trial);
    return trial;
}

static int64_t rank_of(Store *store, const TrialRecord *record) {
    if (record->tier == TIER_UNRANKED)
        return 0;
    g_autoptr(Query) query = store_query(
        store,
        "SELECT count(*) FROM trials INDEXED BY trials_by_rank WHERE search = ? AND number > 0"
        " AND (tier, score, number) <= (?, ?, ?)",
        "iidi", record->search, record->tier, record->score, record->number);
    return query_next(query) ? whole(query, 0) : 0;
}

Json *view_trial(const Viewer *viewer, const SearchRecord *search, int64_t number, Error *error) {
    g_autoptr(TrialRecord) record = stored_trial(viewer->store, search->id, number, error);
    if (!record)
        return NULL;
    int64_t rank = viewer->known_rank(viewer->context, search->name, number);
    g_autoptr(Json) trial =
        trial_json(viewer, search, record, rank ? rank : rank_of(viewer->store, record), false);
    return store_check(viewer->store, error) ? g_steal_pointer(&trial) : NULL;
}

static Query *ranking(Store *store, int64_t search, int64_t limit, int64_t offset) {
    return store_query(store,
                       "SELECT number, tier FROM trials INDEXED BY trials_by_rank WHERE search = ?"
                       " AND number > 0 ORDER BY tier, score, number LIMIT ? OFFSET ?",
                       "iii", search, limit, offset);
}

/* Every trial's place, by its number. */
static GArray *read_ranks(Store *store, int64_t search) {
    GArray *ranks = g_array_new(false, true, sizeof(int32_t));
    g_autoptr(Query) query = ranking(store, search, -1, 0);
    for (int32_t rank = 1; query_next(query); rank++) {
        guint number = (guint)whole(query, 0);
        g_array_set_size(ranks, MAX(ranks->len, number + 1));
        g_array_index(ranks, int32_t, number) = rank;
    }
    return ranks;
}

/* For a page in another order. `ranks` is read once, and only if the scheduler doesn't know. */
static int64_t look_up_rank(const Viewer *viewer, const SearchRecord *search,
                            const TrialRecord *record, GArray **ranks) {
    int64_t known = viewer->known_rank(viewer->context, search->name, record->number);
    if (known || record->tier == TIER_UNRANKED)
        return known;
    *ranks = *ranks ? *ranks : read_ranks(viewer->store, search->id);
    return record->number < (*ranks)->len ? g_array_index(*ranks, int32_t, record->number) : 0;
}

static Query *page_numbers(Store *store, int64_t search, const TrialPage *page) {
    if (page->state)
        return store_query(store,
                           "SELECT number FROM trials INDEXED BY trials_by_state WHERE search = ?1"
                           " AND number > 0 AND state = ?2 ORDER BY iif(?3, 0, tier),"
                           " iif(?3, 0, score), number LIMIT ?4 OFFSET ?5",
                           "isiii", search, page->state, (int64_t)page->by_number, page->limit,
                           page->offset);
    if (page->by_number) /* numbers have no gaps */
        return store_query(store,
                           "SELECT number FROM trials WHERE search = ? AND number > ?"
                           " ORDER BY number LIMIT ?",
                           "iii", search, page->offset, page->limit);
    return ranking(store, search, page->limit, page->offset);
}

static int64_t count_trials(Store *store, int64_t search, const char *state) {
    g_autoptr(Query) query =
        state ? store_query(store,
                            "SELECT count(*) FROM trials INDEXED BY trials_by_state"
                            " WHERE search = ? AND number > 0 AND state = ?",
                            "is", search, state)
              : store_query(store, "SELECT max(number) FROM trials WHERE search = ?", "i", search);
    return query_next(query) ? whole(query, 0) : 0;
}

bool view_trials(const Viewer *viewer, const SearchRecord *search, const TrialPage *page,
                 GString *out, Error *error) {
    Store *store = viewer->store;
    g_autoptr(GArray) ranks = NULL;
    g_autoptr(Query) numbers = page_numbers(store, search->id, page);
    g_string_append(out, "{\"trials\":[");
    for (int64_t i = 0; !store_has_failed(store) && query_next(numbers); i++) {
        g_autoptr(TrialRecord) record = stored_trial(store, search->id, whole(numbers, 0), error);
        if (!record)
            return false;
        int64_t rank = page->state || page->by_number ? look_up_rank(viewer, search, record, &ranks)
                                                      : page->offset + i + 1;
        g_autoptr(Json) trial = trial_json(viewer, search, record, rank, page->brief);
        json_append(g_string_append(out, i ? "," : ""), trial);
    }
    g_string_append_printf(out, "],\"total\":%" PRId64 "}",
                           count_trials(store, search->id, page->state));
    return store_check(store, error);
}

static void add_counts(Store *store, int64_t search, Json *counts) {
    for (TrialState state = 0; state < TRIAL_STATE_COUNT; state++) {
        int64_t count = count_trials(store, search, trial_state_name(state));
        if (count > 0)
            json_set_number(counts, trial_state_name(state), (double)count);
    }
}

static Json *failure_group(Store *store, int64_t search, const char *signature, int64_t count) {
    g_autoptr(Query) query = store_query(store,
                                         "SELECT number, failure FROM trials INDEXED BY"
                                         " trials_by_failure WHERE search = ? AND signature = ?"
                                         " ORDER BY number LIMIT ?",
                                         "isi", search, signature, (int64_t)SHOWN_IN_GROUP);
    Json *group = NULL, *numbers = json_array();
    while (query_next(query)) {
        group = group ? group : column_json(query->row, 1);
        json_push(numbers, cJSON_CreateNumber((double)whole(query, 0)));
    }
    group = group ? group : json_object();
    json_set_number(group, "count", (double)count);
    json_set(group, "trials", numbers);
    return group;
}

static void add_failures(Store *store, int64_t search, Json *failures) {
    g_autoptr(Query) query = store_query(
        store,
        "SELECT signature, count(*) FROM trials INDEXED BY trials_by_failure WHERE search = ?"
        " AND signature NOT NULL GROUP BY signature ORDER BY count(*) DESC, min(number) LIMIT ?",
        "ii", search, (int64_t)SHOWN_GROUPS);
    while (query_next(query))
        json_push(failures,
                  failure_group(store, search, (const char *)sqlite3_column_text(query->row, 0),
                                whole(query, 1)));
}

static int64_t best_number(Store *store, int64_t search) {
    g_autoptr(Query) query = ranking(store, search, 1, 0);
    return query_next(query) && whole(query, 1) < TIER_REPEAT ? whole(query, 0) : 0;
}

Json *view_search(const Viewer *viewer, const SearchRecord *search, Error *error) {
    g_autoptr(Json) view = search_record_json(search);
    add_counts(viewer->store, search->id, json_get(view, "counts"));
    add_failures(viewer->store, search->id, json_get(view, "failures"));
    int64_t best = best_number(viewer->store, search->id);
    if (best && cJSON_IsNull(json_set(view, "best", view_trial(viewer, search, best, error))))
        return NULL;
    return store_check(viewer->store, error) ? g_steal_pointer(&view) : NULL;
}
