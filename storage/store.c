#include "storage/store.h"

#include <stdarg.h>

#include "storage/schema.h"
#include "storage/statements.h"

struct Store {
    sqlite3 *db;
    GHashTable *statements; /* by the address of their constant text */
    Error failure;
};

/* The loop waits this long for someone else's lock, such as an open sqlite3 shell's. */
enum { BUSY_TIMEOUT_MS = 200 };

static void note_failure(Store *store) {
    if (store->failure.kind == ERROR_NONE)
        error_set(&store->failure, ERROR_UNAVAILABLE, "%s", sqlite3_errmsg(store->db));
}

static void finalize(void *statement) {
    Query *query = statement;
    sqlite3_finalize(query->row);
    g_free(query);
}

Store *store_open(const char *path, Error *error) {
    g_autoptr(Store) store = g_new0(Store, 1);
    store->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(path, &store->db, flags, NULL) != SQLITE_OK)
        note_failure(store);
    sqlite3_busy_timeout(store->db, BUSY_TIMEOUT_MS);
    if (store_check(store, error) && schema_migrate(store, error))
        return g_steal_pointer(&store);
    error_prefix(error, "can't open %s", path);
    return NULL;
}

void store_close(Store *store) {
    g_hash_table_unref(store->statements);
    sqlite3_close(store->db);
    g_free(store);
}

/* NULL where it can't be prepared; the functions below accept that. */
static Query *prepare(Store *store, const void *key, const char *sql) {
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v3(store->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL) !=
        SQLITE_OK) {
        note_failure(store);
        return NULL;
    }
    Query *query = g_memdup2(&(Query){store, statement}, sizeof(Query));
    g_hash_table_insert(store->statements, (void *)key, query);
    return query;
}

static void bind_values(Query *query, const char *types, va_list values) {
    for (int i = 0; query && types[i]; i++)
        if (types[i] == 'i')
            sqlite3_bind_int64(query->row, i + 1, va_arg(values, int64_t));
        else if (types[i] == 'd')
            sqlite3_bind_double(query->row, i + 1, va_arg(values, double));
        else
            sqlite3_bind_text(query->row, i + 1, va_arg(values, const char *), -1, SQLITE_STATIC);
}

Query *store_query(Store *store, const char *sql, const char *types, ...) {
    Query *query = g_hash_table_lookup(store->statements, sql);
    if (!query)
        query = prepare(store, sql, sql);
    va_list values;
    va_start(values, types);
    bind_values(query, types, values);
    va_end(values);
    return query;
}

Query *store_select(Store *store, const Table *table, const char *rest, const char *types, ...) {
    Query *query = g_hash_table_lookup(store->statements, rest);
    if (!query) {
        g_autofree char *select = columns_select_sql(table);
        g_autofree char *sql = g_strconcat(select, " ", rest, NULL);
        query = prepare(store, rest, sql);
    }
    va_list values;
    va_start(values, types);
    bind_values(query, types, values);
    va_end(values);
    return query;
}

Query *store_insert(Store *store, const Table *table, const void *record) {
    Query *query = g_hash_table_lookup(store->statements, table);
    if (!query) {
        g_autofree char *sql = columns_insert_sql(table);
        query = prepare(store, table, sql);
    }
    if (query)
        columns_bind(table, record, query->row);
    return query;
}

bool query_next(Query *query) {
    int result = query ? sqlite3_step(query->row) : SQLITE_DONE;
    if (result != SQLITE_ROW && result != SQLITE_DONE)
        note_failure(query->store);
    return result == SQLITE_ROW;
}

void query_end(Query *query) {
    sqlite3_reset(query->row);
    sqlite3_clear_bindings(query->row);
}

void query_run(Query *query) {
    query_next(query);
    if (query)
        query_end(query);
}

bool store_has_failed(const Store *store) {
    return store->failure.kind != ERROR_NONE;
}

bool store_check(Store *store, Error *error) {
    if (!store_has_failed(store))
        return true;
    *error = store->failure;
    store->failure.kind = ERROR_NONE;
    return false;
}

bool store_run(Store *store, const char *sql, Error *error) {
    if (sqlite3_exec(store->db, sql, NULL, NULL, NULL) != SQLITE_OK)
        note_failure(store);
    return store_check(store, error);
}

void store_abandon(Store *store) {
    if (!sqlite3_get_autocommit(store->db))
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
}
