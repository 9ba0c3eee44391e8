#include "search/overrides.h"

#include <string.h>

#include "search/document.h"

enum { MAX_OVERRIDES = 1000 };

Json *overrides_mapping(Json *parent, const char *key) {
    Json *member = json_get(parent, key);
    if (cJSON_IsObject(member))
        return member;
    Json *mapping = json_object();
    if (cJSON_IsString(member) && g_str_equal(key, "objective"))
        json_add(mapping, "metric", json_copy(member));
    return json_set(parent, key, mapping);
}

/* A command is full of what YAML would misread, so only a list or quotes make it YAML. */
static Json *read_value(const char *key, const char *text, Error *error) {
    bool is_text = g_str_has_prefix(key, "env.") || (g_str_equal(key, "command") && *text != '[');
    if (is_text && !g_str_equal(text, "null"))
        return cJSON_CreateString(text);
    return document_read(text, strlen(text), NULL, error);
}

/* A spec's mappings are one level deep, and the names inside them may hold dots. */
static bool apply(Json *document, const char *override, Error *error) {
    g_auto(GStrv) sides = g_strsplit(override, "=", 2);
    if (g_strv_length(sides) != 2 || !*g_strstrip(sides[0]))
        return error_set(error, ERROR_INPUT, "write it as key=value, such as trials=5");
    Json *value = read_value(sides[0], sides[1], error);
    if (!value)
        return false;
    g_auto(GStrv) keys = g_strsplit(sides[0], ".", 2);
    Json *parent = keys[1] ? overrides_mapping(document, keys[0]) : document;
    const char *key = keys[1] ? keys[1] : keys[0];
    if (cJSON_IsNull(json_set(parent, key, value)))
        cJSON_Delete(json_take(parent, key));
    else if (keys[1] && g_str_equal(keys[0], "finetune")) /* or the space would overrule it */
        cJSON_Delete(json_take(json_get(document, "space"), key));
    return true;
}

bool overrides_apply(Json *document, const Json *overrides, Error *error) {
    if (cJSON_GetArraySize(overrides) > MAX_OVERRIDES)
        return error_in_field(error, "set", "there are more than 1,000 overrides; write a spec");
    JSON_EACH (override, overrides) {
        if (!cJSON_IsString(override))
            return error_in_field(error, "set", "each override must be text, such as trials=5");
        if (!apply(document, override->valuestring, error))
            return error_prefix(error, "--set %.200s", override->valuestring);
    }
    return true;
}

const char *overrides_find(const Json *overrides, const char *field) {
    JSON_EACH (override, overrides) {
        const char *text = cJSON_IsString(override) ? override->valuestring : "";
        size_t length = strcspn(text, "= ");
        if (strncmp(text, field, length) == 0 && (!field[length] || field[length] == '.'))
            return text;
    }
    return NULL;
}
