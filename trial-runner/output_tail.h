/* The end of a stream of output, kept in bounded memory for when the command fails. */
#pragma once

#include <glib.h>

void output_tail_append(GString *tail, const char *data, size_t size);
/* As valid UTF-8, and as a terminal would leave it: of a line that \r redraws, the last state. */
char *output_tail_text(const GString *tail);
/* Where the last `count` lines of such a text start. */
const char *output_last_lines(const char *text, int count);
