/* A trial's log: the child's output and the runner's own notes, appended across attempts. Past
 * LOG_LIMIT_BYTES the middle is cut out. A write that fails is dropped, because a full disk must
 * not end a trial that could still finish. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

enum { LOG_LIMIT_BYTES = 16 << 20 };

typedef struct {
    int fd;
    bool bounded;
    bool mid_line;
    off_t size;
} Log;

/* Falls back to standard error where the file can't be opened. */
Log log_open(const char *path);
/* Writes to a terminal or pipe, with no limit. */
Log log_to_stream(int fd);
void log_close(Log *log);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Log, log_close)

void log_append(Log *log, const char *data, size_t size);
/* A line of our own, marked as such. */
void log_note(Log *log, const char *format, ...) G_GNUC_PRINTF(2, 3);
