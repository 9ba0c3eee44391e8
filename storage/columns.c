#include "storage/columns.h"

#include <math.h>

typedef enum { WHOLE, NUMBER, FLAG, TEXT, DOCUMENT, SEARCH_STATE, TRIAL_STATE } ColumnType;

struct Column {
    const char *name;
    ColumnType type;
    size_t offset;
};

#define SEARCH(member, type)                                                                       \
    { #member, type, offsetof(SearchRecord, member) }
#define TRIAL(member, type)                                                                        \
    { #member, type, offsetof(TrialRecord, member) }

static const Column search_columns[] = {
    SEARCH(id, WHOLE),         SEARCH(name, TEXT),         SEARCH(state, SEARCH_STATE),
    SEARCH(message, TEXT),     SEARCH(created_at, NUMBER), SEARCH(ended_at, NUMBER),
    SEARCH(elapsed_s, NUMBER), SEARCH(prepared, FLAG),     SEARCH(has_test, FLAG),
    SEARCH(is_check, FLAG),    SEARCH(forgiven, WHOLE),    SEARCH(own_attempts, WHOLE),
    SEARCH(shown, DOCUMENT),   SEARCH(spec, DOCUMENT),
};

static const Column trial_columns[] = {
    TRIAL(search, WHOLE),      TRIAL(number, WHOLE),
    TRIAL(state, TRIAL_STATE), TRIAL(params, DOCUMENT),
    TRIAL(seed, WHOLE),        TRIAL(repeats, WHOLE),
    TRIAL(tier, WHOLE),        TRIAL(score, NUMBER),
    TRIAL(objective, NUMBER),  TRIAL(best_epoch, NUMBER),
    TRIAL(facts, DOCUMENT),    TRIAL(signature, TEXT),
    TRIAL(started_at, NUMBER), TRIAL(ended_at, NUMBER),
    TRIAL(elapsed_s, NUMBER),  TRIAL(has_weights, FLAG),
    TRIAL(faults, WHOLE),      TRIAL(threads, WHOLE),
    TRIAL(length, NUMBER),     TRIAL(checkpoint_epoch, NUMBER),
    TRIAL(resumable, FLAG),    TRIAL(suspended, FLAG),
    TRIAL(reported, DOCUMENT), TRIAL(attempt, WHOLE),
    TRIAL(attempt_at, NUMBER), TRIAL(from_epoch, NUMBER),
    TRIAL(grant, DOCUMENT),    TRIAL(device, TEXT),
    TRIAL(verdict, WHOLE),     TRIAL(verdict_epoch, NUMBER),
    TRIAL(cancelling, FLAG),   TRIAL(failure, DOCUMENT),
};

const Table search_table = {"searches", search_columns, G_N_ELEMENTS(search_columns)};
const Table trial_table = {"trials", trial_columns, G_N_ELEMENTS(trial_columns)};

#define MEMBER(type, record, column) G_STRUCT_MEMBER(type, record, (column)->offset)

static char *column_names(const Table *table) {
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < table->count; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", table->columns[i].name);
    return g_string_free(names, false);
}

char *columns_insert_sql(const Table *table) {
    g_autofree char *names = column_names(table);
    g_autoptr(GString) marks = g_string_new("?");
    for (size_t i = 1; i < table->count; i++)
        g_string_append(marks, ", ?");
    return g_strdup_printf("INSERT OR REPLACE INTO %s (%s) VALUES (%s)", table->name, names,
                           marks->str);
}

char *columns_select_sql(const Table *table) {
    g_autofree char *names = column_names(table);
    return g_strdup_printf("SELECT %s FROM %s", names, table->name);
}

static void bind_json(sqlite3_stmt *statement, int index, const Json *value) {
    sqlite3_bind_text(statement, index, value ? json_print(value) : NULL, -1, g_free);
}

static void bind_column(const Column *column, const void *record, sqlite3_stmt *statement,
                        int index) {
    const char *text = NULL;
    switch (column->type) {
    case WHOLE:
        sqlite3_bind_int64(statement, index, MEMBER(int64_t, record, column));
        return;
    case NUMBER: /* SQLite stores NAN as NULL */
        sqlite3_bind_double(statement, index, MEMBER(double, record, column));
        return;
    case FLAG:
        sqlite3_bind_int(statement, index, MEMBER(bool, record, column));
        return;
    case DOCUMENT:
        bind_json(statement, index, MEMBER(Json *, record, column));
        return;
    case TEXT:
        text = MEMBER(char *, record, column);
        break;
    case SEARCH_STATE:
        text = search_state_name(MEMBER(SearchState, record, column));
        break;
    case TRIAL_STATE:
        text = trial_state_name(MEMBER(TrialState, record, column));
        break;
    }
    sqlite3_bind_text(statement, index, text, -1, SQLITE_STATIC);
}

void columns_bind(const Table *table, const void *record, sqlite3_stmt *statement) {
    for (size_t i = 0; i < table->count; i++)
        bind_column(&table->columns[i], record, statement, (int)i + 1);
}

Json *column_json(sqlite3_stmt *statement, int index) {
    const char *text = (const char *)sqlite3_column_text(statement, index);
    Error error;
    return text ? json_parse(text, -1, &error) : NULL;
}

double column_number(sqlite3_stmt *statement, int index) {
    bool absent = sqlite3_column_type(statement, index) == SQLITE_NULL;
    return absent ? NAN : sqlite3_column_double(statement, index);
}

static void read_column(const Column *column, void *record, sqlite3_stmt *statement, int index) {
    switch (column->type) {
    case WHOLE:
        MEMBER(int64_t, record, column) = sqlite3_column_int64(statement, index);
        break;
    case NUMBER:
        MEMBER(double, record, column) = column_number(statement, index);
        break;
    case FLAG:
        MEMBER(bool, record, column) = sqlite3_column_int(statement, index);
        break;
    case DOCUMENT:
        MEMBER(Json *, record, column) = column_json(statement, index);
        break;
    case TEXT:
        MEMBER(char *, record, column) = g_strdup((char *)sqlite3_column_text(statement, index));
        break;
    case SEARCH_STATE:
        search_state_from_name((const char *)sqlite3_column_text(statement, index),
                               &MEMBER(SearchState, record, column));
        break;
    case TRIAL_STATE:
        trial_state_from_name((const char *)sqlite3_column_text(statement, index),
                              &MEMBER(TrialState, record, column));
        break;
    }
}

void columns_read(const Table *table, void *record, sqlite3_stmt *statement) {
    for (size_t i = 0; i < table->count; i++)
        read_column(&table->columns[i], record, statement, (int)i);
}

void columns_clear(const Table *table, void *record) {
    for (const Column *column = table->columns; column < table->columns + table->count; column++)
        if (column->type == TEXT)
            g_free(MEMBER(char *, record, column));
        else if (column->type == DOCUMENT)
            cJSON_Delete(MEMBER(Json *, record, column));
}
