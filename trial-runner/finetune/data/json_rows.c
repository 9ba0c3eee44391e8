#include "trial-runner/finetune/data/json_rows.h"

#include <string.h>

#include "trial-runner/finetune/data/columns.h"
#include "trial-runner/finetune/data/source_text.h"

enum { MOST_REMEMBERED_KEYS = 1000 };

typedef struct {
    const TableRequest *request;
    DataTable *table;
    GPtrArray *keys;     /* of the last object, which the next one nearly always shares */
    int *places;         /* of the requested columns among them */
    bool *ever_found;    /* for each requested column */
    GPtrArray *all_keys; /* for a refusal to list */
    GPtrArray *values;
} Reading;

static void reading_clear(Reading *reading) {
    g_clear_pointer(&reading->table, table_free);
    g_ptr_array_unref(reading->keys);
    g_ptr_array_unref(reading->all_keys);
    g_ptr_array_unref(reading->values);
    g_free(reading->places);
    g_free(reading->ever_found);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

static bool has_last_keys(const Reading *reading, const Json *object) {
    size_t count = 0;
    JSON_EACH (member, object)
        if (count == reading->keys->len ||
            !g_str_equal(member->string, reading->keys->pdata[count++]))
            return false;
    return count == reading->keys->len && count > 0;
}

static void remember_key(GPtrArray *all_keys, const char *key) {
    if (all_keys->len < MOST_REMEMBERED_KEYS &&
        !g_ptr_array_find_with_equal_func(all_keys, key, g_str_equal, NULL))
        g_ptr_array_add(all_keys, g_strdup(key));
}

static bool place_columns(Reading *reading, const Json *object, Error *error) {
    g_ptr_array_set_size(reading->keys, 0);
    JSON_EACH (member, object) {
        g_ptr_array_add(reading->keys, g_strdup(member->string));
        remember_key(reading->all_keys, member->string);
    }
    columns_match(reading->request, reading->keys, reading->places);
    for (size_t i = 0; i < reading->request->column_count; i++) {
        if (reading->places[i] == COLUMN_TWICE)
            return error_set(error, ERROR_INPUT, "the key `%s` is there twice; remove one",
                             reading->request->columns[i].name);
        reading->ever_found[i] |= reading->places[i] >= 0;
    }
    return true;
}

static char *cell_text(const Json *value) {
    if (!value || cJSON_IsNull(value))
        return NULL;
    return cJSON_IsString(value) ? g_strdup(value->valuestring) : json_print(value);
}

static bool take_object(Reading *reading, const Json *object, uint32_t line, Error *error) {
    if (!cJSON_IsObject(object))
        return error_set(error, ERROR_INPUT,
                         "a row must be an object, such as {\"text\": \"...\", \"label\": 1}");
    if (!has_last_keys(reading, object) && !place_columns(reading, object, error))
        return false;
    g_ptr_array_set_size(reading->values, 0);
    JSON_EACH (member, object)
        g_ptr_array_add(reading->values, member);
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < reading->request->column_count; i++) {
        int place = reading->places[i];
        g_ptr_array_add(cells, cell_text(place >= 0 ? reading->values->pdata[place] : NULL));
    }
    return table_add_row(reading->table, (const char **)cells->pdata, line, error);
}

static bool take_lines(Reading *reading, const char *text, Error *error) {
    uint32_t number = 1;
    for (const char *line = text, *next = NULL; *line; line = next, number++) {
        next = line_after(line);
        size_t length = strcspn(line, "\r\n");
        if (strspn(line, " \t\x1a") == length) {
            tally_add(&reading->table->empty_rows, number);
            continue;
        }
        g_autoptr(Json) object = json_parse(line, (gssize)length, error);
        if (!object)
            return error_set(error, ERROR_INPUT,
                             "line %u, %s. Each line must be one whole JSON object", number,
                             error->message);
        if (!take_object(reading, object, number, error))
            return error_prefix(error, "line %u", number);
    }
    return true;
}

/* The parser keeps no lines, so an item's place in the array stands in for its line. */
static bool take_array(Reading *reading, const char *text, Error *error) {
    g_autoptr(Json) array = json_parse(text, -1, error);
    uint32_t number = 0;
    JSON_EACH (object, array)
        if (!take_object(reading, object, ++number, error))
            return error_prefix(error, "item %u", number);
    return array != NULL;
}

static bool check_found(const Reading *reading, Error *error) {
    for (size_t i = 0; i < reading->request->column_count; i++) {
        TableRequest one = {&reading->request->columns[i], .column_count = 1};
        int place = 0;
        if (!reading->ever_found[i] && !columns_require(&one, reading->all_keys, &place, error))
            return false;
    }
    return true;
}

DataTable *json_rows_parse(const char *text, const TableRequest *request, Error *error) {
    g_auto(Reading) reading = {.request = request,
                               .table = table_new(request->column_count),
                               .keys = g_ptr_array_new_with_free_func(g_free),
                               .places = g_new0(int, request->column_count),
                               .ever_found = g_new0(bool, request->column_count),
                               .all_keys = g_ptr_array_new_with_free_func(g_free),
                               .values = g_ptr_array_new()};
    bool is_array = text[strspn(text, " \t\r\n")] == '[';
    bool was_read =
        is_array ? take_array(&reading, text, error) : take_lines(&reading, text, error);
    return was_read && check_found(&reading, error) ? g_steal_pointer(&reading.table) : NULL;
}
