/* How the files of this folder run SQL. A statement's failure is remembered by the store, so a
 * series of them needs one store_check at its end. */
#pragma once

#include <sqlite3.h>

#include "storage/columns.h"
#include "storage/store.h"

typedef struct {
    Store *store;
    sqlite3_stmt *row; /* read its columns after query_next */
} Query;

/* A statement, prepared once for each constant text, with one value bound for each letter of
 * `types`: i for int64_t, d for double, s for a string. */
Query *store_query(Store *store, const char *sql, const char *types, ...);
/* The same for every column of a table; `rest` follows "SELECT … FROM table". */
Query *store_select(Store *store, const Table *table, const char *rest, const char *types, ...);
Query *store_insert(Store *store, const Table *table, const void *record);
/* True while there is a row. */
bool query_next(Query *query);
void query_end(Query *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Query, query_end)
/* Runs a statement that gives no rows, and ends it. */
void query_run(Query *query);

bool store_has_failed(const Store *store);
/* Returns, and forgets, the first failure since the last check. */
bool store_check(Store *store, Error *error);
bool store_run(Store *store, const char *sql, Error *error);
/* Rolls back what is left of a failed transaction. */
void store_abandon(Store *store);
