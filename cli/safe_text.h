/* Makes other people's text harmless to a terminal. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Valid UTF-8 on one line, with each control character spelled out, such as \n or \x1b. */
char *safe_line(const char *text);

/* Appends a program's output without its escape sequences, and with other controls spelled out,
 * except line ends and tabs. Returns the bytes used: unless `last`, a character or a sequence that
 * the end of `bytes` may have cut is left for the next call. */
size_t safe_output(GString *out, const char *bytes, size_t size, bool last);

/* The same JSON, with the controls that JSON allows in a string escaped too. */
char *safe_json(const char *json);
