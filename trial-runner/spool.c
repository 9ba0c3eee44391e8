#include "trial-runner/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/files.h"

enum { APPEND_FLAGS = O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC };

Spool spool_open(const Job *job) {
    return (Spool){.path = g_strdup_printf("%s/spool-%d", job->dir, job->attempt), .fd = -1};
}

bool spool_claim(Spool *spool) {
    spool->fd = open(spool->path, APPEND_FLAGS | O_EXCL, 0600);
    return spool->fd >= 0 || errno != EEXIST;
}

static void close_file(Spool *spool) {
    if (spool->fd >= 0)
        close(spool->fd);
    spool->fd = -1;
}

void spool_close(Spool *spool) {
    close_file(spool);
    g_free(spool->path);
}

/* The line end comes first, so that a torn entry never spoils the next. */
static void format_entry(GString *text, const Json *entry) {
    json_append(g_string_append_c(text, '\n'), entry);
}

void spool_append(Spool *spool, const Json *entry) {
    g_autoptr(GString) line = g_string_new(NULL);
    format_entry(line, entry);
    if (spool->fd < 0)
        spool->fd = open(spool->path, APPEND_FLAGS, 0600);
    /* With a gap in it, the spool could make an attempt look whole that isn't. */
    spool->torn = spool->torn || !write_all(spool->fd, line->str, line->len);
    spool->size_bytes += line->len;
}

Json *spool_read(const Spool *spool) {
    Error error;
    g_autofree char *text = file_read(spool->path, NULL, &error);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    Json *entries = json_array();
    for (char **line = lines; *line; line++) {
        Json *entry = json_parse(*line, -1, &error);
        if (entry)
            json_push(entries, entry);
    }
    return entries;
}

bool spool_replace(Spool *spool, const GQueue *entries, Error *error) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (const GList *link = entries->head; link; link = link->next)
        format_entry(text, link->data);
    close_file(spool);
    return file_write(spool->path, text->str, text->len, 0600, error);
}

void spool_empty(Spool *spool) {
    spool->torn = ftruncate(spool->fd, 0) != 0;
    spool->size_bytes = 0;
}
