#include "search/document.h"

#include <math.h>
#include <string.h>
#include <yaml.h>

enum { MAX_TEXT_BYTES = 16 << 20, LONGEST_EXACT_DIGITS = 15 };

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *text;
    GHashTable *anchors;
    GHashTable *lines;
    GString *path;
    size_t values_made, bytes_made;
    Error *error;
} Reader;

static bool refuse(Reader *reader, const char *cause) {
    return error_set(reader->error, ERROR_INPUT, "line %zu: %s", reader->event.start_mark.line + 1,
                     cause);
}

static bool refuse_syntax(Reader *reader) {
    const yaml_parser_t *parser = &reader->parser;
    if (parser->error == YAML_READER_ERROR) {
        size_t line = 1;
        for (size_t i = 0; i < parser->problem_offset; i++)
            line += reader->text[i] == '\n';
        return error_set(reader->error, ERROR_INPUT, "line %zu: %s; save the file as UTF-8 text",
                         line, parser->problem);
    }
    return error_set(
        reader->error, ERROR_INPUT,
        "line %zu, column %zu: not valid YAML: %s. Indent with plain spaces, not tabs; "
        "close every bracket and quote; start comments with #; and quote text that "
        "holds \": \" or starts with a symbol",
        parser->problem_mark.line + 1, parser->problem_mark.column + 1, parser->problem);
}

static bool advance(Reader *reader) {
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || refuse_syntax(reader);
}

static bool is_number(const char *text) {
    const char *digits = text + (*text == '-' || *text == '+');
    size_t whole = strspn(digits, "0123456789");
    /* 007 and a 20-digit id would not come back as they were written. */
    if ((whole > 1 && *digits == '0') || (whole > LONGEST_EXACT_DIGITS && !digits[whole]))
        return false;
    char *end = NULL;
    return text[strspn(text, "0123456789+-.eE")] == '\0' && isfinite(g_ascii_strtod(text, &end)) &&
           end != text && *end == '\0';
}

/* A number or a boolean keeps its text in `valuestring`, which cJSON copies and frees. */
static Json *plain_scalar(const char *text) {
    if (!*text || g_str_equal(text, "~") || g_ascii_strcasecmp(text, "null") == 0)
        return cJSON_CreateNull();
    Json *value = cJSON_CreateString(text);
    if (g_ascii_strcasecmp(text, "true") == 0) {
        value->type = cJSON_True;
    } else if (g_ascii_strcasecmp(text, "false") == 0) {
        value->type = cJSON_False;
    } else if (is_number(text)) {
        value->type = cJSON_Number;
        cJSON_SetNumberHelper(value, g_ascii_strtod(text, NULL));
    }
    return value;
}

static Json *read_scalar(Reader *reader) {
    const char *text = (const char *)reader->event.data.scalar.value;
    const char *tag = (const char *)reader->event.data.scalar.tag;
    if (strlen(text) != reader->event.data.scalar.length) {
        refuse(reader, "a string holds \\0; remove it");
        return NULL;
    }
    bool typed = tag ? !g_str_equal(tag, YAML_STR_TAG)
                     : reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    return typed ? plain_scalar(text) : cJSON_CreateString(text);
}

/* Anchors and aliases copy values, so the copies count against the limits too. */
static bool afford(Reader *reader, const Json *value, int depth) {
    reader->values_made++;
    reader->bytes_made += (value->valuestring ? strlen(value->valuestring) : 0) +
                          (value->string ? strlen(value->string) : 0);
    if (depth > DOCUMENT_MAX_DEPTH)
        return refuse(reader, "the spec nests more than 32 levels deep");
    if (reader->values_made > DOCUMENT_MAX_VALUES || reader->bytes_made > MAX_TEXT_BYTES)
        return refuse(reader, "with its aliases, the spec passes 200,000 values or 16 MiB");
    JSON_EACH (item, value)
        if (!afford(reader, item, depth + 1))
            return false;
    return true;
}

static Json *read_alias(Reader *reader, int depth) {
    const Json *value = g_hash_table_lookup(reader->anchors, reader->event.data.alias.anchor);
    if (!value)
        refuse(reader, "this alias has no anchor before it; quote text that starts with *");
    return value && afford(reader, value, depth) ? json_copy(value) : NULL;
}

static Json *read_value(Reader *reader, int depth);

/* Reads the value of the member `name`, which starts at `line`. */
static Json *read_member(Reader *reader, const char *name, size_t line, int depth) {
    size_t parent = reader->path->len;
    g_string_append_printf(reader->path, parent ? ".%s" : "%s", name);
    if (reader->lines && reader->path->len < sizeof reader->error->field)
        g_hash_table_insert(reader->lines, g_strdup(reader->path->str), GSIZE_TO_POINTER(line + 1));
    Json *value = read_value(reader, depth + 1);
    g_string_truncate(reader->path, parent);
    return value;
}

static bool read_items(Reader *reader, Json *list, int depth) {
    for (int index = 1; advance(reader); index++) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        char name[NUMBER_TEXT_SIZE];
        Json *item =
            read_member(reader, number_text(index, name), reader->event.start_mark.line, depth);
        if (!item)
            return false;
        json_push(list, item);
    }
    return false;
}

static bool merge_missing(Reader *reader, Json *mapping, const Json *source) {
    if (!cJSON_IsObject(source))
        return refuse(reader, "<< takes a mapping or a list of mappings");
    if (cJSON_GetArraySize(mapping) + cJSON_GetArraySize(source) > DOCUMENT_MAX_KEYS)
        return refuse(reader, "a mapping has more than 5,000 keys");
    JSON_EACH (member, source)
        if (!json_get(mapping, member->string))
            json_add(mapping, member->string, json_copy(member));
    return true;
}

static bool apply_merge_key(Reader *reader, Json *mapping) {
    g_autoptr(Json) merged = json_take(mapping, "<<");
    if (!cJSON_IsArray(merged))
        return !merged || merge_missing(reader, mapping, merged);
    JSON_EACH (source, merged)
        if (!merge_missing(reader, mapping, source))
            return false;
    return true;
}

static bool read_members(Reader *reader, Json *mapping, int depth) {
    while (advance(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return apply_merge_key(reader, mapping);
        if (reader->event.type != YAML_SCALAR_EVENT)
            return refuse(reader, "a key must be text; quote a value that starts with {{");
        g_autofree char *key = g_strdup((const char *)reader->event.data.scalar.value);
        size_t line = reader->event.start_mark.line;
        Json *value = advance(reader) ? read_member(reader, key, line, depth) : NULL;
        if (!value)
            return false;
        json_add(mapping, key, value);
    }
    return false;
}

static const char *event_anchor(const yaml_event_t *event) {
    return (const char *)(event->type == YAML_SCALAR_EVENT ? event->data.scalar.anchor
                          : event->type == YAML_SEQUENCE_START_EVENT
                              ? event->data.sequence_start.anchor
                              : event->data.mapping_start.anchor);
}

static Json *read_value(Reader *reader, int depth) {
    yaml_event_type_t type = reader->event.type;
    if (type == YAML_ALIAS_EVENT)
        return read_alias(reader, depth);
    g_autofree char *anchor = g_strdup(event_anchor(&reader->event));
    g_autoptr(Json) value = type == YAML_SCALAR_EVENT           ? read_scalar(reader)
                            : type == YAML_SEQUENCE_START_EVENT ? json_array()
                                                                : json_object();
    if (!value || !afford(reader, value, depth) ||
        (cJSON_IsArray(value) && !read_items(reader, value, depth)) ||
        (cJSON_IsObject(value) && !read_members(reader, value, depth)) ||
        (anchor && !afford(reader, value, depth)))
        return NULL;
    if (anchor)
        g_hash_table_insert(reader->anchors, g_steal_pointer(&anchor), json_copy(value));
    return g_steal_pointer(&value);
}

/* Empty documents, as a stray --- makes, are passed over. */
static Json *read_stream(Reader *reader) {
    g_autoptr(Json) found = NULL;
    while (advance(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return found ? g_steal_pointer(&found) : cJSON_CreateNull();
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        size_t line = reader->event.start_mark.line + 1;
        g_autoptr(Json) value = advance(reader) ? read_value(reader, 0) : NULL;
        if (!value)
            return NULL;
        if (cJSON_IsNull(value))
            continue;
        if (found) {
            error_set(reader->error, ERROR_INPUT,
                      "line %zu: a second document starts here; a file holds one search", line);
            return NULL;
        }
        found = g_steal_pointer(&value);
    }
    return NULL;
}

Json *document_read(const char *text, size_t length, GHashTable *lines, Error *error) {
    g_autoptr(GHashTable) anchors =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)cJSON_Delete);
    g_autoptr(GString) path = g_string_new("");
    Reader reader = {
        .text = text, .anchors = anchors, .lines = lines, .path = path, .error = error};
    yaml_parser_initialize(&reader.parser);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, length);
    Json *value = read_stream(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return value;
}

static bool check_keys(const Json *value, GString *path, Error *error) {
    bool mapping = cJSON_IsObject(value);
    if (mapping && cJSON_GetArraySize(value) > DOCUMENT_MAX_KEYS)
        return error_in_field(error, path->str, "a mapping has more than 5,000 keys");
    g_autoptr(GHashTable) seen = mapping ? g_hash_table_new(g_str_hash, g_str_equal) : NULL;
    size_t parent = path->len;
    int index = 0;
    JSON_EACH (item, value) {
        char number[NUMBER_TEXT_SIZE];
        const char *name = mapping ? item->string : number_text(++index, number);
        g_string_append_printf(path, parent ? ".%s" : "%s", name);
        if (mapping && !g_hash_table_add(seen, item->string))
            return error_in_field(error, path->str, "this key is given twice; keep one");
        if (!check_keys(item, path, error))
            return false;
        g_string_truncate(path, parent);
    }
    return true;
}

bool document_check(const Json *value, Error *error) {
    g_autoptr(GString) path = g_string_new("");
    return check_keys(value, path, error);
}

GHashTable *document_lines_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

int document_line(GHashTable *lines, const char *path) {
    g_autofree char *key = g_strdup(path);
    for (char *end = key + strlen(key); end; end = strrchr(key, '.')) {
        *end = '\0';
        if (g_hash_table_contains(lines, key))
            return (int)GPOINTER_TO_SIZE(g_hash_table_lookup(lines, key));
    }
    return 0;
}

bool document_make_text(Json *value) {
    if (!cJSON_IsNumber(value) && !cJSON_IsBool(value))
        return cJSON_IsString(value);
    if (!value->valuestring) {
        g_autofree char *text = json_print(value);
        value->valuestring = strdup(text);
    }
    value->type = cJSON_String;
    return true;
}

bool document_written_whole(const Json *value) {
    return cJSON_IsNumber(value) && value->valuedouble == trunc(value->valuedouble) &&
           !(value->valuestring && strpbrk(value->valuestring, ".eE"));
}

bool document_make_texts(Json *list) {
    JSON_EACH (item, list)
        if (!document_make_text(item))
            return false;
    return cJSON_IsArray(list);
}
