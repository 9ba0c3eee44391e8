#include "trial-runner/log.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/files.h"

enum { HEAD_BYTES = 2 << 20, TAIL_BYTES = 2 << 20 };

static const char GAP[] = "\n[fthpo] The log grew too long, so output is left out here.\n";

Log log_to_stream(int fd) {
    return (Log){.fd = fd};
}

Log log_open(const char *path) {
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0)
        return (Log){.fd = fd, .bounded = true, .size = lseek(fd, 0, SEEK_END)};
    Log log = log_to_stream(STDERR_FILENO);
    log_note(&log, "can't open %s: %s", path, g_strerror(errno));
    return log;
}

void log_close(Log *log) {
    if (log->bounded)
        close(log->fd);
}

static void cut_middle(Log *log) {
    g_autofree char *tail = g_malloc(TAIL_BYTES);
    ssize_t size = pread(log->fd, tail, TAIL_BYTES, log->size - TAIL_BYTES);
    if (size < 0 || ftruncate(log->fd, HEAD_BYTES) != 0)
        return;
    lseek(log->fd, HEAD_BYTES, SEEK_SET);
    if (write_all(log->fd, GAP, strlen(GAP)))
        write_all(log->fd, tail, (size_t)size);
    log->size = lseek(log->fd, 0, SEEK_CUR);
}

void log_append(Log *log, const char *data, size_t size) {
    if (log->bounded && log->size + (off_t)size > LOG_LIMIT_BYTES)
        cut_middle(log);
    if (size == 0 || !write_all(log->fd, data, size))
        return;
    log->size += (off_t)size;
    log->mid_line = data[size - 1] != '\n';
}

void log_note(Log *log, const char *format, ...) {
    g_autoptr(GString) line = g_string_new(log->mid_line ? "\n[fthpo] " : "[fthpo] ");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(line, format, arguments);
    va_end(arguments);
    g_string_append_c(line, '\n');
    log_append(log, line->str, line->len);
}
