/* A user's file as UTF-8 text, and its lines, which end in LF, CRLF or CR. */
#pragma once

#include "common/error.h"

/* `encoding` is NULL for UTF-8. The text holds no NUL, and no line starts with a byte-order mark.
 * The caller frees it. */
char *source_text_read(const char *path, const char *encoding, Error *error);
/* The same for bytes in memory, which it takes over. They end in a NUL that `size` leaves out. */
char *source_text_decode(char *bytes, size_t size, const char *encoding, Error *error);

/* The start of the line after this one, or the text's end. */
const char *line_after(const char *line);
