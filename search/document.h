/* YAML text as JSON values, typed by YAML 1.2's rules: 2e-5 is a number, and `no` is text. */
#pragma once

#include "common/json.h"

enum { DOCUMENT_MAX_DEPTH = 32, DOCUMENT_MAX_VALUES = 200000, DOCUMENT_MAX_KEYS = 5000 };

/* `lines` may be NULL; it comes from document_lines_new and gets the line of each key and list
 * item. An error starts with its line. Repeated keys are kept, for document_check to name. */
Json *document_read(const char *text, size_t length, GHashTable *lines, Error *error);
/* Refuses a repeated key and a mapping that is too large, with the dotted key as the field. */
bool document_check(const Json *value, Error *error);

GHashTable *document_lines_new(void);
/* The line of a dotted key, or of the nearest key above it; 0 where there is none. */
int document_line(GHashTable *lines, const char *path);

/* Makes a number or a boolean into the text that was written, so that 3.10 stays "3.10". False for
 * null, a list and a mapping. */
bool document_make_text(Json *value);
/* The same for each item of a list; false for anything but a list. */
bool document_make_texts(Json *list);
/* Whether a number was written with neither a point nor an exponent. */
bool document_written_whole(const Json *value);
