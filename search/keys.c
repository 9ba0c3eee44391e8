#include "search/keys.h"

#include <math.h>
#include <string.h>

#include "common/text.h"
#include "search/document.h"

typedef union {
    const char *text;
    bool flag;
    int64_t whole;
    double number;
    int word;
} Value;

char *keys_path(const char *path, const char *name) {
    return g_strconcat(path, *path ? "." : "", name, NULL);
}

bool keys_known(const Json *mapping, const char *path, const char *const *names, Error *error) {
    if (!cJSON_IsObject(mapping))
        return error_in_field(error, path, "must be a mapping, such as {%s: ...}", names[0]);
    JSON_EACH (member, mapping) {
        g_autofree char *field = keys_path(path, member->string);
        if (!g_strv_contains(names, member->string))
            return error_in_field(error, field, "unknown key; the nearest valid key is `%s`",
                                  text_nearest(member->string, names));
    }
    return true;
}

/* Numbers with units, such as "1h 30m"; NAN for anything else. */
static double duration_s(const char *text) {
    static const struct {
        const char *const names[6];
        double seconds;
    } units[] = {{{"ms"}, 0.001},
                 {{"s", "sec", "secs", "second", "seconds"}, 1},
                 {{"m", "min", "mins", "minute", "minutes"}, 60},
                 {{"h", "hr", "hrs", "hour", "hours"}, 3600},
                 {{"d", "day", "days"}, 86400}};
    double total = 0;
    while (g_ascii_isdigit(*text)) {
        char *end = NULL;
        double count = g_ascii_strtod(text, &end), unit_s = NAN;
        end += strspn(end, " ");
        g_autofree char *unit = g_strndup(end, strcspn(end, " 0123456789"));
        for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
            if (g_strv_contains(units[i].names, unit))
                unit_s = units[i].seconds;
        total += count * unit_s;
        text = end + strlen(unit) + strspn(end + strlen(unit), " ");
    }
    return *text ? NAN : total;
}

static bool read_duration(const Json *json, const char *field, double *seconds, Error *error) {
    *seconds = cJSON_IsString(json) ? duration_s(json->valuestring) : cJSON_GetNumberValue(json);
    return (*seconds > 0 && *seconds < 1e9) ||
           error_in_field(error, field, "must be a length of time, such as 90s, 30m, 2h or 1d");
}

static bool read_number(const Key *key, const Json *json, const char *field, Error *error) {
    double number = cJSON_GetNumberValue(json);
    bool whole = key->type == KEY_WHOLE;
    if (isfinite(number) && number >= key->least && number <= key->most &&
        (!whole || number == trunc(number)))
        return true;
    char least[NUMBER_TEXT_SIZE], most[NUMBER_TEXT_SIZE];
    if (isinf(key->most) || cJSON_IsString(json))
        return error_in_field(error, field, "must be a number, with no quotes or unit");
    return error_in_field(error, field, "must be a %snumber from %s to %s", whole ? "whole " : "",
                          number_text(key->least, least), number_text(key->most, most));
}

static bool read_word(const Key *key, const Json *json, const char *field, int *word,
                      Error *error) {
    for (*word = 0; key->words[*word]; ++*word)
        if (g_strcmp0(cJSON_GetStringValue(json), key->words[*word]) == 0)
            return true;
    g_autofree char *words = g_strjoinv(", ", (char **)key->words);
    return error_in_field(error, field, "must be one of %s", words);
}

static bool read_value(const Key *key, Json *json, const char *field, Value *value, Error *error) {
    switch (key->type) {
    case KEY_TEXT:
        value->text = document_make_text(json) ? json->valuestring : "";
        return *value->text || error_in_field(error, field, "must be text, and not empty");
    case KEY_FLAG:
        value->flag = cJSON_IsTrue(json);
        return cJSON_IsBool(json) || error_in_field(error, field, "must be true or false");
    case KEY_WHOLE:
        if (!read_number(key, json, field, error))
            return false;
        value->whole = (int64_t)json->valuedouble;
        return true;
    case KEY_NUMBER:
        value->number = json->valuedouble;
        return read_number(key, json, field, error);
    case KEY_DURATION:
        return read_duration(json, field, &value->number, error);
    case KEY_WORD:
        return read_word(key, json, field, &value->word, error);
    default:
        return true;
    }
}

static bool read_key(const Key *key, Json *json, const char *path, void *target, Error *error) {
    static const size_t sizes[] = {[KEY_TEXT] = sizeof(char *),     [KEY_FLAG] = sizeof(bool),
                                   [KEY_WHOLE] = sizeof(int64_t),   [KEY_NUMBER] = sizeof(double),
                                   [KEY_DURATION] = sizeof(double), [KEY_WORD] = sizeof(int)};
    g_autofree char *field = keys_path(path, key->name);
    if (key->type == KEY_BLOCK)
        return keys_read(key->keys, json, field, target, error);
    Value value = {0};
    if (!read_value(key, json, field, &value, error))
        return false;
    if (key->place)
        memcpy((char *)target + key->place - 1, &value, sizes[key->type]);
    return true;
}

bool keys_read(const Key *keys, Json *mapping, const char *path, void *target, Error *error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const Key *key = keys; key->name; key++)
        g_ptr_array_add(names, (char *)key->name);
    g_ptr_array_add(names, NULL);
    if (!keys_known(mapping, path, (const char *const *)names->pdata, error))
        return false;
    for (const Key *key = keys; key->name; key++) {
        Json *json = json_get(mapping, key->name);
        if (cJSON_IsNull(json))
            cJSON_Delete(json_take(mapping, key->name));
        else if (json && !read_key(key, json, path, target, error))
            return false;
    }
    return true;
}

static Json *block_schema(const Key *key, Json *short_form) {
    if (!short_form)
        return keys_schema(key->keys);
    Json *schema = json_object(), *forms = json_add(schema, "anyOf", json_array());
    json_push(forms, short_form);
    json_push(forms, keys_schema(key->keys));
    return schema;
}

static Json *key_schema(const Key *key) {
    static const char *const plain[] = {[KEY_TEXT] = "{\"type\": [\"string\", \"number\"]}",
                                        [KEY_FLAG] = "{\"type\": \"boolean\"}",
                                        [KEY_WHOLE] = "{\"type\": \"integer\"}",
                                        [KEY_NUMBER] = "{\"type\": \"number\"}",
                                        [KEY_DURATION] = "{\"type\": [\"string\", \"number\"]}",
                                        [KEY_WORD] = "{\"type\": \"string\"}",
                                        [KEY_OTHER] = "{}"};
    Error error;
    const char *text = key->schema ? key->schema : plain[key->type];
    Json *schema = text ? json_parse(text, -1, &error) : NULL;
    if (key->type == KEY_BLOCK)
        return block_schema(key, schema);
    if (key->most > key->least && isfinite(key->most)) {
        json_set_number(schema, "minimum", key->least);
        json_set_number(schema, "maximum", key->most);
    }
    if (key->words)
        json_add(schema, "enum",
                 cJSON_CreateStringArray(key->words, (int)g_strv_length((char **)key->words)));
    return schema;
}

Json *keys_schema(const Key *keys) {
    Json *schema = json_object();
    json_set_string(schema, "type", "object");
    json_set_bool(schema, "additionalProperties", false);
    Json *properties = json_add(schema, "properties", json_object());
    for (const Key *key = keys; key->name; key++)
        json_set_string(json_add(properties, key->name, key_schema(key)), "description", key->help);
    return schema;
}
