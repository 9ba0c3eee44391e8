/* The one list of each record's columns, from which it is written, read and freed. */
#pragma once

#include <sqlite3.h>

#include "storage/records.h"

typedef struct Column Column;

typedef struct {
    const char *name;
    const Column *columns;
    size_t count;
} Table;

extern const Table search_table, trial_table;

/* "INSERT OR REPLACE INTO table (columns) VALUES (?, …)" and "SELECT columns FROM table". */
char *columns_insert_sql(const Table *table);
char *columns_select_sql(const Table *table);

void columns_bind(const Table *table, const void *record, sqlite3_stmt *statement);
void columns_read(const Table *table, void *record, sqlite3_stmt *statement);
void columns_clear(const Table *table, void *record);

/* NULL where the column is. */
Json *column_json(sqlite3_stmt *statement, int index);
/* NAN where the column is NULL. */
double column_number(sqlite3_stmt *statement, int index);
