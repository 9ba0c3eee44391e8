#include "trial-runner/finetune/data/columns.h"

#include <string.h>

#include "common/text.h"
#include "trial-runner/finetune/data/trimming.h"

enum { MOST_LISTED = 30, LONGEST_LISTED = 40 };

static GHashTable *index_names(const GPtrArray *names, char *(*key_of)(const char *)) {
    GHashTable *index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int i = 0; i < (int)names->len; i++) {
        char *key = key_of(names->pdata[i]);
        int place = g_hash_table_contains(index, key) ? COLUMN_TWICE : i;
        g_hash_table_insert(index, key, GINT_TO_POINTER(place));
    }
    return index;
}

static size_t match_by(char *(*key_of)(const char *), const TableRequest *request,
                       const GPtrArray *names, int *places) {
    g_autoptr(GHashTable) index = index_names(names, key_of);
    size_t found = 0;
    for (size_t i = 0; i < request->column_count; i++) {
        g_autofree char *key = key_of(request->columns[i].name);
        void *place = NULL;
        if (places[i] == COLUMN_ABSENT && g_hash_table_lookup_extended(index, key, NULL, &place))
            places[i] = GPOINTER_TO_INT(place);
        found += places[i] != COLUMN_ABSENT;
    }
    return found;
}

size_t columns_match(const TableRequest *request, const GPtrArray *names, int *places) {
    for (size_t i = 0; i < request->column_count; i++)
        places[i] = COLUMN_ABSENT;
    size_t found = match_by(text_trimmed, request, names, places);
    return found == request->column_count ? found : match_by(text_folded, request, names, places);
}

static char *list_names(const GPtrArray *names) {
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < MIN(names->len, MOST_LISTED); i++)
        g_string_append_printf(list, "%s`%.*s`", i ? ", " : "", LONGEST_LISTED,
                               (char *)names->pdata[i]);
    if (names->len > MOST_LISTED)
        g_string_append_printf(list, " and %u more", names->len - MOST_LISTED);
    return g_string_free(list, false);
}

/* The name that is nearest among those that no other requested column has; NULL without one. */
static const char *nearest_free(const TableRequest *request, size_t which, const GPtrArray *names,
                                const int *places) {
    g_autofree bool *taken = g_new0(bool, names->len + 1);
    g_autofree const char **candidates = g_new0(const char *, names->len + 1);
    for (size_t i = 0; i < request->column_count; i++)
        if (places[i] >= 0)
            taken[places[i]] = true;
    for (size_t i = 0, count = 0; i < names->len; i++)
        if (!taken[i])
            candidates[count++] = names->pdata[i];
    return text_nearest(request->columns[which].name, candidates);
}

static bool refuse_absent(const Column *column, const GPtrArray *names, const char *nearest,
                          bool may_lack_header, Error *error) {
    g_autofree char *list = list_names(names);
    if (!nearest)
        return error_in_field(error, column->field, "there is no column `%s`; the file has %s%s",
                              column->name, names->len ? "only " : "none", list);
    return error_in_field(
        error, column->field,
        "there is no column `%s`; the nearest is `%.*s`. Set `%s:` to one of %s%s", column->name,
        LONGEST_LISTED, nearest, strchr(column->field, '.') + 1, list,
        may_lack_header ? ". For a file without a header, set `header: false` and number the "
                          "columns from 1"
                        : "");
}

bool columns_require(const TableRequest *request, const GPtrArray *names, int *places,
                     Error *error) {
    size_t found = columns_match(request, names, places);
    for (size_t i = 0; i < request->column_count; i++) {
        const Column *column = &request->columns[i];
        if (places[i] == COLUMN_ABSENT)
            return refuse_absent(column, names, nearest_free(request, i, names, places),
                                 found == 0 && request->header, error);
        if (places[i] == COLUMN_TWICE)
            return error_in_field(error, column->field, "two columns are named `%s`; rename one",
                                  column->name);
    }
    return true;
}

bool columns_number(const TableRequest *request, size_t width, int *places, Error *error) {
    for (size_t i = 0; i < request->column_count; i++) {
        const Column *column = &request->columns[i];
        guint64 number = 0;
        if (!g_ascii_string_to_unsigned(column->name, 10, 1, MAX(width, 1), &number, NULL))
            return error_in_field(error, column->field,
                                  "there is no column `%s`. With `header: false`, set `%s:` to a "
                                  "number from 1 to %zu",
                                  column->name, strchr(column->field, '.') + 1, width);
        places[i] = (int)number - 1;
    }
    return true;
}
