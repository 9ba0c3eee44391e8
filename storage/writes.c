#include "storage/writes.h"

#include "storage/statements.h"

typedef enum {
    WRITE_SEARCH,
    WRITE_TRIAL,
    WRITE_REPORT,
    WRITE_DROP_REPORTS,
    WRITE_WEIGHTS_GONE,
    WRITE_CONFIRMED,
    WRITE_UNCONFIRMED,
    WRITE_CANCEL_TRIALS,
    WRITE_REMOVE_SEARCH,
} WriteKind;

typedef struct {
    WriteKind kind;
    SearchRecord *search_record;
    TrialRecord *trial_record;
    int64_t search, trial;
    double number;
    Report report;
    char *metrics;
} Write;

struct Writes {
    GArray *list;
};

static void clear_write(void *element) {
    Write *write = element;
    if (write->search_record) {
        write->search_record->write_pending = false;
        search_record_release(write->search_record);
    }
    if (write->trial_record) {
        write->trial_record->write_pending = false;
        trial_record_release(write->trial_record);
    }
    g_free(write->metrics);
}

Writes *writes_new(void) {
    Writes *writes = g_new(Writes, 1);
    writes->list = g_array_new(false, false, sizeof(Write));
    g_array_set_clear_func(writes->list, clear_write);
    return writes;
}

void writes_free(Writes *writes) {
    g_array_unref(writes->list);
    g_free(writes);
}

bool writes_empty(const Writes *writes) {
    return writes->list->len == 0;
}

static void add(Writes *writes, Write write) {
    g_array_append_val(writes->list, write);
}

void writes_search(Writes *writes, SearchRecord *search) {
    if (!search->write_pending)
        add(writes, (Write){WRITE_SEARCH, .search_record = g_rc_box_acquire(search)});
    search->write_pending = true;
}

void writes_trial(Writes *writes, TrialRecord *trial) {
    if (!trial->write_pending)
        add(writes, (Write){WRITE_TRIAL, .trial_record = g_rc_box_acquire(trial)});
    trial->write_pending = true;
}

void writes_report(Writes *writes, const TrialRecord *trial, const Report *report) {
    add(writes, (Write){WRITE_REPORT, .search = trial->search, .trial = trial->number,
                        .report = *report, .metrics = json_print(report->metrics)});
}

void writes_drop_reports_after(Writes *writes, const TrialRecord *trial, double epoch) {
    add(writes, (Write){WRITE_DROP_REPORTS, .search = trial->search, .trial = trial->number,
                        .number = epoch});
}

void writes_weights_gone(Writes *writes, int64_t search, int64_t number) {
    add(writes, (Write){WRITE_WEIGHTS_GONE, .search = search, .trial = number});
}

void writes_confirmed(Writes *writes, int64_t search, int64_t number, double score) {
    add(writes, (Write){WRITE_CONFIRMED, .search = search, .trial = number, .number = score});
}

void writes_unconfirmed(Writes *writes, int64_t search, bool maximize) {
    add(writes, (Write){WRITE_UNCONFIRMED, .search = search, .number = maximize ? -1 : 1});
}

void writes_cancel_trials(Writes *writes, int64_t search) {
    add(writes, (Write){WRITE_CANCEL_TRIALS, .search = search});
}

void writes_remove_search(Writes *writes, int64_t search) {
    add(writes, (Write){WRITE_REMOVE_SEARCH, .search = search});
}

static Query *report_query(Store *store, const Write *write) {
    const Report *report = &write->report;
    return store_query(store,
                       "INSERT INTO reports VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
                       " ON CONFLICT DO UPDATE SET attempt = excluded.attempt,"
                       " action = excluded.action, value = coalesce(excluded.value, value),"
                       " metrics = json_patch(metrics, excluded.metrics)",
                       "iiidisds", write->search, write->trial, (int64_t)report->ranked,
                       report->epoch, report->attempt, report->action, report->value,
                       write->metrics);
}

static Query *query_of(Store *store, const Write *write) {
    switch (write->kind) {
    case WRITE_SEARCH:
        return store_insert(store, &search_table, write->search_record);
    case WRITE_TRIAL:
        return store_insert(store, &trial_table, write->trial_record);
    case WRITE_REPORT:
        return report_query(store, write);
    case WRITE_DROP_REPORTS:
        return store_query(store,
                           "DELETE FROM reports WHERE search = ? AND trial = ?"
                           " AND (epoch > ?3 OR ?3 = 0)",
                           "iid", write->search, write->trial, write->number);
    case WRITE_WEIGHTS_GONE:
        return store_query(store,
                           "UPDATE trials SET has_weights = 0 WHERE search = ? AND number = ?",
                           "ii", write->search, write->trial);
    case WRITE_CONFIRMED:
        return store_query(
            store, "UPDATE trials SET tier = ?, score = ? WHERE search = ? AND number = ?", "idii",
            (int64_t)TIER_CONFIRMED, write->number, write->search, write->trial);
    case WRITE_UNCONFIRMED:
        return store_query(store,
                           "UPDATE trials SET tier = ?, score = ? * objective"
                           " WHERE search = ? AND number > 0 AND tier = ?",
                           "idii", (int64_t)TIER_TRIED, write->number, write->search,
                           (int64_t)TIER_CONFIRMED);
    case WRITE_CANCEL_TRIALS:
        return store_query(
            store,
            "UPDATE trials SET state = 'cancelled', tier = ?, score = 0, grant = NULL"
            " WHERE search = ? AND state IN ('queued', 'running', 'paused')",
            "ii", (int64_t)TIER_UNRANKED, write->search);
    case WRITE_REMOVE_SEARCH:
        return store_query(store, "DELETE FROM searches WHERE id = ?", "i", write->search);
    }
    return NULL;
}

bool writes_commit(Writes *writes, Store *store, Error *error) {
    if (writes_empty(writes))
        return true;
    query_run(store_query(store, "BEGIN IMMEDIATE", ""));
    /* A failure may have ended the transaction, so nothing runs after one. */
    for (guint i = 0; i < writes->list->len && !store_has_failed(store); i++)
        query_run(query_of(store, &g_array_index(writes->list, Write, i)));
    if (!store_has_failed(store))
        query_run(store_query(store, "COMMIT", ""));
    if (!store_check(store, error)) {
        store_abandon(store);
        return false;
    }
    g_array_set_size(writes->list, 0);
    return true;
}
