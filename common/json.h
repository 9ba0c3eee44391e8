/* JSON on top of cJSON, with its traps closed: numbers print so that they read back to the same
 * bits, look-ups respect case, trailing text and \u0000 are refused, and output is valid UTF-8.
 * A non-finite number prints as the string "nan", "inf" or "-inf"; Python's bare NaN and Infinity
 * parse as those strings. Use cJSON's own cJSON_Is* and cJSON_Create* on these values, but never
 * its parser, printer or GetObjectItem. Getters accept NULL. */
#pragma once

#include <cJSON.h>
#include <stdint.h>

#include "common/error.h"

typedef cJSON Json;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Json, cJSON_Delete)

enum { JSON_MAX_DEPTH = 64, NUMBER_TEXT_SIZE = 32 };

#define JSON_EACH(item, parent)                                                                    \
    for (Json * (item) = json_first(parent); (item) != NULL; (item) = (item)->next)

static inline Json *json_first(const Json *parent) {
    return parent ? parent->child : NULL;
}

/* A negative length means that the text ends in NUL. Errors are ERROR_INPUT, with the line. */
Json *json_parse(const char *text, gssize length, Error *error);
Json *json_read_file(const char *path, Error *error);
/* Indented, synced and renamed into place. */
bool json_write_file(const char *path, const Json *value, int mode, Error *error);

char *json_print(const Json *value);
char *json_print_indented(const Json *value);
void json_append(GString *out, const Json *value);
void json_append_string(GString *out, const char *text);
/* The shortest text that reads back as `value`: 4, 0.3, 2e-05, nan. Returns `text`. */
char *number_text(double value, char text[NUMBER_TEXT_SIZE]);

Json *json_object(void);
Json *json_array(void);
/* Null for NAN. */
Json *json_optional_number(double number);
Json *json_copy(const Json *value);

Json *json_get(const Json *object, const char *key);
const char *json_string(const Json *object, const char *key, const char *fallback);
double json_number(const Json *object, const char *key, double fallback);
/* The fallback too where the number isn't whole or passes 2^53. */
int64_t json_int(const Json *object, const char *key, int64_t fallback);
bool json_bool(const Json *object, const char *key, bool fallback);
/* True for a number, and for the three strings that stand for one. */
bool json_as_number(const Json *value, double *number);

/* These own and return `value`, and store NULL as null. json_set replaces an equal key, so it is
 * linear in the object's size; json_add doesn't look. */
Json *json_set(Json *object, const char *key, Json *value);
Json *json_add(Json *object, const char *key, Json *value);
Json *json_push(Json *array, Json *value);
void json_set_string(Json *object, const char *key, const char *text);
void json_set_number(Json *object, const char *key, double number);
void json_set_bool(Json *object, const char *key, bool flag);
/* Copies every member of `source` into `object`. */
void json_merge(Json *object, const Json *source);
/* Detaches a member for the caller to own; NULL where there is none. */
Json *json_take(Json *object, const char *key);
