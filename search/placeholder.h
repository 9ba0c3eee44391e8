/* The {{name}}s in a spec's command. Braces around anything but a name are the user's own. */
#pragma once

#include "common/json.h"

typedef struct {
    size_t start, end;
    char name[128];
} Placeholder;

/* The texts of a command: its one string, or each of its list. */
#define EACH_TEXT(text, command)                                                                   \
    for (const Json *(text) = cJSON_IsArray(command) ? json_first(command) : (command); (text);    \
         (text) = cJSON_IsArray(command) ? (text)->next : NULL)

/* Finds the next one after `found->end`. */
bool placeholder_next(const char *text, Placeholder *found);
bool placeholder_is_in(const Json *command, const char *name);
