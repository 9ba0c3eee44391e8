#include "common/json.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/files.h"

#define LARGEST_WHOLE 9007199254740992.0

static bool fail_at(const char *text, size_t offset, const char *cause, Error *error) {
    size_t line = 1, column = 1;
    for (size_t i = 0; i < offset; i++) {
        line += text[i] == '\n';
        column = text[i] == '\n' ? 1 : column + 1;
    }
    if (line == 1)
        return error_set(error, ERROR_INPUT, "column %zu: %s", column, cause);
    return error_set(error, ERROR_INPUT, "line %zu, column %zu: %s", line, column, cause);
}

static bool starts_with(const char *text, size_t length, const char *word) {
    return length >= strlen(word) && memcmp(text, word, strlen(word)) == 0;
}

/* Each word is at least as long as its stand-in, but for NaN, so errors keep their place. */
static size_t quote_non_finite(const char *text, size_t length, GString *out) {
    static const char *const words[][2] = {
        {"NaN", "\"nan\""}, {"Infinity", "\"inf\"   "}, {"-Infinity", "\"-inf\"   "}};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (starts_with(text, length, words[i][0])) {
            g_string_append(out, words[i][1]);
            return strlen(words[i][0]);
        }
    return 0;
}

/* Refuses what cJSON would misread, and spells the rest so that it can read it. */
static bool screen(const char *text, size_t length, GString *out, Error *error) {
    bool in_string = false;
    int depth = 0;
    for (size_t i = 0; i < length; i++) {
        char c = text[i];
        if (in_string && c == '\\' && i + 1 < length) {
            if (starts_with(text + i, length - i, "\\u0000"))
                return fail_at(text, i, "a string holds \\u0000; remove it", error);
            g_string_append_c(out, c);
            c = text[++i];
        } else if (c == '"') {
            in_string = !in_string;
        } else if (!in_string) {
            depth += (c == '[' || c == '{') - (c == ']' || c == '}');
            if (depth > JSON_MAX_DEPTH)
                return fail_at(text, i, "JSON nests more than 64 levels deep", error);
            bool may_be_word = c == 'N' || c == 'I' || c == '-';
            size_t word = may_be_word ? quote_non_finite(text + i, length - i, out) : 0;
            if (word > 0) {
                i += word - 1;
                continue;
            }
        }
        g_string_append_c(out, c);
    }
    return true;
}

Json *json_parse(const char *text, gssize length, Error *error) {
    size_t size = length < 0 ? strlen(text) : (size_t)length;
    const char *end = NULL;
    if (!g_utf8_validate_len(text, size, &end)) {
        fail_at(text, (size_t)(end - text), "not UTF-8 text; save it as UTF-8", error);
        return NULL;
    }
    g_autoptr(GString) screened = g_string_sized_new(size + 8);
    if (!screen(text, size, screened, error))
        return NULL;
    Json *value = cJSON_ParseWithLengthOpts(screened->str, screened->len + 1, &end, true);
    if (!value)
        fail_at(screened->str, MIN((size_t)(end - screened->str), screened->len), "not valid JSON",
                error);
    return value;
}

Json *json_read_file(const char *path, Error *error) {
    size_t size = 0;
    g_autofree char *text = file_read(path, &size, error);
    if (!text)
        return NULL;
    Json *value = json_parse(text, (gssize)size, error);
    if (!value)
        error_prefix(error, "%s", path);
    return value;
}

bool json_write_file(const char *path, const Json *value, int mode, Error *error) {
    g_autofree char *text = json_print_indented(value);
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    return file_write(path, line, strlen(line), mode, error);
}

char *number_text(double value, char text[NUMBER_TEXT_SIZE]) {
    if (!isfinite(value)) {
        g_strlcpy(text, isnan(value) ? "nan" : value > 0 ? "inf" : "-inf", NUMBER_TEXT_SIZE);
        return text;
    }
    if (value == trunc(value) && fabs(value) <= LARGEST_WHOLE) {
        snprintf(text, NUMBER_TEXT_SIZE, "%lld", (long long)value);
        return text;
    }
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_ascii_strtod(g_ascii_formatd(text, NUMBER_TEXT_SIZE, formats[i], value), NULL) ==
            value)
            break;
    return text;
}

void json_append_string(GString *out, const char *text) {
    g_autofree char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    g_string_append_c(out, '"');
    for (const char *p = mended ? mended : text; *p; p++) {
        if (*p == '"' || *p == '\\')
            g_string_append_c(g_string_append_c(out, '\\'), *p);
        else if (*p == '\n')
            g_string_append(out, "\\n");
        else if ((unsigned char)*p < 0x20 || *p == 0x7f)
            g_string_append_printf(out, "\\u%04x", *p);
        else
            g_string_append_c(out, *p);
    }
    g_string_append_c(out, '"');
}

static void break_line(GString *out, int indent) {
    if (indent >= 0)
        g_string_append_printf(out, "\n%*s", 2 * indent, "");
}

/* A negative indent keeps everything on one line. */
static void append_value(GString *out, const Json *value, int indent) {
    char number[NUMBER_TEXT_SIZE];
    if (cJSON_IsNumber(value) && isfinite(value->valuedouble)) {
        g_string_append(out, number_text(value->valuedouble, number));
    } else if (cJSON_IsNumber(value)) {
        json_append_string(out, number_text(value->valuedouble, number));
    } else if (cJSON_IsString(value)) {
        json_append_string(out, value->valuestring);
    } else if (cJSON_IsRaw(value)) {
        g_string_append(out, value->valuestring);
    } else if (cJSON_IsBool(value)) {
        g_string_append(out, cJSON_IsTrue(value) ? "true" : "false");
    } else if (cJSON_IsArray(value) || cJSON_IsObject(value)) {
        bool object = cJSON_IsObject(value);
        int inner = indent < 0 ? indent : indent + 1;
        g_string_append_c(out, object ? '{' : '[');
        JSON_EACH (item, value) {
            break_line(out, inner);
            if (object) {
                json_append_string(out, item->string);
                g_string_append(out, indent < 0 ? ":" : ": ");
            }
            append_value(out, item, inner);
            if (item->next)
                g_string_append_c(out, ',');
            else
                break_line(out, indent);
        }
        g_string_append_c(out, object ? '}' : ']');
    } else {
        g_string_append(out, "null");
    }
}

void json_append(GString *out, const Json *value) {
    append_value(out, value, -1);
}

static char *print(const Json *value, int indent) {
    GString *out = g_string_sized_new(256);
    append_value(out, value, indent);
    return g_string_free(out, false);
}

char *json_print(const Json *value) {
    return print(value, -1);
}

char *json_print_indented(const Json *value) {
    return print(value, 0);
}

Json *json_object(void) {
    return cJSON_CreateObject();
}

Json *json_array(void) {
    return cJSON_CreateArray();
}

Json *json_optional_number(double number) {
    return isnan(number) ? cJSON_CreateNull() : cJSON_CreateNumber(number);
}

Json *json_copy(const Json *value) {
    return cJSON_Duplicate(value, true);
}

Json *json_get(const Json *object, const char *key) {
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const char *json_string(const Json *object, const char *key, const char *fallback) {
    const Json *value = json_get(object, key);
    return cJSON_IsString(value) ? value->valuestring : fallback;
}

bool json_as_number(const Json *value, double *number) {
    const char *text = cJSON_IsString(value) ? value->valuestring : "";
    if (cJSON_IsNumber(value))
        *number = value->valuedouble;
    else if (g_str_equal(text, "nan") || g_str_equal(text, "inf") || g_str_equal(text, "-inf"))
        *number = g_ascii_strtod(text, NULL);
    else
        return false;
    return true;
}

double json_number(const Json *object, const char *key, double fallback) {
    double number = 0;
    return json_as_number(json_get(object, key), &number) ? number : fallback;
}

int64_t json_int(const Json *object, const char *key, int64_t fallback) {
    double number = json_number(object, key, NAN);
    return number == trunc(number) && fabs(number) <= LARGEST_WHOLE ? (int64_t)number : fallback;
}

bool json_bool(const Json *object, const char *key, bool fallback) {
    const Json *value = json_get(object, key);
    return cJSON_IsBool(value) ? cJSON_IsTrue(value) : fallback;
}

Json *json_add(Json *object, const char *key, Json *value) {
    value = value ? value : cJSON_CreateNull();
    cJSON_AddItemToObject(object, key, value);
    return value;
}

Json *json_set(Json *object, const char *key, Json *value) {
    if (!json_get(object, key))
        return json_add(object, key, value);
    value = value ? value : cJSON_CreateNull();
    /* The key may belong to the member that is about to go. */
    g_autofree char *name = g_strdup(key);
    cJSON_ReplaceItemInObjectCaseSensitive(object, name, value);
    return value;
}

Json *json_push(Json *array, Json *value) {
    value = value ? value : cJSON_CreateNull();
    cJSON_AddItemToArray(array, value);
    return value;
}

void json_set_string(Json *object, const char *key, const char *text) {
    json_set(object, key, text ? cJSON_CreateString(text) : NULL);
}

void json_set_number(Json *object, const char *key, double number) {
    json_set(object, key, cJSON_CreateNumber(number));
}

void json_set_bool(Json *object, const char *key, bool flag) {
    json_set(object, key, cJSON_CreateBool(flag));
}

void json_merge(Json *object, const Json *source) {
    if (cJSON_IsObject(source))
        JSON_EACH (item, source)
            json_set(object, item->string, json_copy(item));
}

Json *json_take(Json *object, const char *key) {
    Json *value = json_get(object, key);
    return value ? cJSON_DetachItemViaPointer(object, value) : NULL;
}
