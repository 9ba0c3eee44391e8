#include "storage/schema.h"

#include "storage/statements.h"

/* Entry N takes the database from version N to N + 1. A released entry never changes.
 * INSERT OR REPLACE fires no delete trigger, since recursive triggers are off. */
static const char *const migrations[] = {
    "CREATE TABLE searches ("
    "  id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, state TEXT NOT NULL, message TEXT,"
    "  created_at REAL NOT NULL, ended_at REAL, elapsed_s REAL NOT NULL,"
    "  prepared INTEGER NOT NULL, has_test INTEGER NOT NULL, is_check INTEGER NOT NULL,"
    "  forgiven INTEGER NOT NULL, own_attempts INTEGER NOT NULL,"
    "  shown TEXT NOT NULL, spec TEXT NOT NULL);"

    "CREATE TABLE trials ("
    "  search INTEGER NOT NULL, number INTEGER NOT NULL, state TEXT NOT NULL, params TEXT,"
    "  seed INTEGER NOT NULL, repeats INTEGER NOT NULL, tier INTEGER NOT NULL, score REAL NOT NULL,"
    "  objective REAL, best_epoch REAL, facts TEXT, signature TEXT,"
    "  started_at REAL, ended_at REAL, elapsed_s REAL NOT NULL, has_weights INTEGER NOT NULL,"
    "  faults INTEGER NOT NULL, threads INTEGER NOT NULL, length REAL NOT NULL,"
    "  checkpoint_epoch REAL NOT NULL, resumable INTEGER NOT NULL, suspended INTEGER NOT NULL,"
    "  reported TEXT, attempt INTEGER NOT NULL, attempt_at REAL NOT NULL, from_epoch REAL NOT NULL,"
    "  grant TEXT, device TEXT, verdict INTEGER NOT NULL, verdict_epoch REAL NOT NULL,"
    "  cancelling INTEGER NOT NULL, failure TEXT,"
    "  PRIMARY KEY (search, number)) WITHOUT ROWID;"
    "CREATE INDEX trials_by_rank ON trials (search, tier, score, number) WHERE number > 0;"
    "CREATE INDEX trials_by_state ON trials (search, state, number) WHERE number > 0;"
    "CREATE INDEX trials_by_failure ON trials (search, signature, number)"
    "  WHERE signature IS NOT NULL;"

    "CREATE TABLE reports ("
    "  search INTEGER NOT NULL, trial INTEGER NOT NULL, ranked INTEGER NOT NULL,"
    "  epoch REAL NOT NULL, attempt INTEGER NOT NULL, action TEXT NOT NULL, value REAL,"
    "  metrics TEXT NOT NULL,"
    "  PRIMARY KEY (search, trial, ranked, epoch)) WITHOUT ROWID;"

    "CREATE TRIGGER remove_search AFTER DELETE ON searches BEGIN"
    "  DELETE FROM trials WHERE search = old.id; DELETE FROM reports WHERE search = old.id;"
    "END;",
};

static bool read_version(Store *store, int *version, Error *error) {
    g_autoptr(Query) query = store_query(store, "PRAGMA user_version", "");
    if (query_next(query))
        *version = sqlite3_column_int(query->row, 0);
    return store_check(store, error);
}

bool schema_migrate(Store *store, Error *error) {
    const int newest = G_N_ELEMENTS(migrations);
    int version = 0;
    if (!read_version(store, &version, error))
        return false;
    if (version > newest || version < 0)
        return error_set(error, ERROR_SYSTEM,
                         "it was written by a newer fthpo (format %d; this one reads up to %d). "
                         "Upgrade fthpo, or set FTHPO_HOME to another folder",
                         version, newest);
    if (!store_run(store, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL", error))
        return false;
    for (; version < newest; version++) {
        g_autofree char *sql =
            g_strdup_printf("BEGIN IMMEDIATE; %s PRAGMA user_version = %d; COMMIT",
                            migrations[version], version + 1);
        if (!store_run(store, sql, error))
            return false;
    }
    return true;
}
