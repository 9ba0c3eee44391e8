#include "cli/logs.h"

#include <unistd.h>

#include "cli/lookup.h"
#include "cli/safe_text.h"

enum { FOLLOW_PERIOD_MS = 250 };

typedef struct {
    Invocation *call;
    char *search_path;
    int64_t trial;
    int64_t offset;
    GString *held; /* the start of a character or an escape sequence */
} Reader;

static void print_held(Reader *reader, bool last) {
    g_autoptr(GString) safe = g_string_new(NULL);
    GString *held = reader->held;
    bool raw =
        option(reader->call, "raw") || (option(reader->call, "json") && !isatty(STDOUT_FILENO));
    size_t used = raw ? held->len : safe_output(safe, held->str, held->len, last);
    fwrite(raw ? held->str : safe->str, 1, raw ? held->len : safe->len, stdout);
    fflush(stdout);
    g_string_erase(held, 0, (gssize)used);
}

static GString *read_from(const Reader *reader, int64_t offset, Error *error) {
    g_autofree char *path =
        g_strdup_printf("/api/v1%s/trials/%" G_GINT64_FORMAT "/log?offset=%" G_GINT64_FORMAT,
                        reader->search_path, reader->trial, offset);
    return api_fetch(reader->call->api, path, error);
}

static bool read_to_end(Reader *reader, bool print, Error *error) {
    while (!ferror(stdout)) {
        g_autoptr(GString) part = read_from(reader, reader->offset, error);
        if (!part || !part->len)
            return part;
        reader->offset += (int64_t)part->len;
        g_string_append_len(reader->held, part->str, print ? (gssize)part->len : 0);
        print_held(reader, false);
    }
    return error_from_errno(error, "can't write the output");
}

/* The runner cuts a log that grows too long, and the last byte that we read is then gone. */
static bool find_place(Reader *reader, Error *error) {
    g_autoptr(GString) rest = read_from(reader, reader->offset - 1, error);
    if (!rest || rest->len)
        return rest;
    reader->offset = 0;
    bool found = read_to_end(reader, false, error);
    screen_line(reader->call->err, DIM, "[the log was shortened; going on from its new end]");
    screen_flush(reader->call->err);
    return found;
}

static bool may_grow(const Reader *reader) {
    Api *api = reader->call->api;
    Error ignored = {0}; /* reading the log fails the same way, and says so */
    g_autoptr(Json) subject = reader->trial ? api_get(api, &ignored, "%s/trials/%" G_GINT64_FORMAT,
                                                      reader->search_path, reader->trial)
                                            : api_get(api, &ignored, "%s", reader->search_path);
    if (!reader->trial)
        return state_is(subject, "preparing");
    return state_is(subject, "running") || state_is(subject, "queued");
}

/* The state is read before the log, so that a trial's last words are never missed. */
static bool print_log(Reader *reader, Error *error) {
    while (true) {
        bool again = option(reader->call, "follow") && may_grow(reader);
        if ((reader->offset && !find_place(reader, error)) || !read_to_end(reader, true, error))
            return false;
        if (!again)
            return true;
        g_usleep(FOLLOW_PERIOD_MS * 1000UL);
    }
}

bool logs_command(Invocation *call, Error *error) {
    g_autoptr(Json) search = NULL;
    g_autoptr(GString) held = g_string_new(NULL);
    Reader reader = {.call = call, .held = held};
    if (!lookup_trial_number(call, &search, &reader.trial, error))
        return false;
    g_autofree char *path = reader.search_path = search_path(search, "");
    api_be_patient(call->api);
    bool done = print_log(&reader, error);
    print_held(&reader, true);
    return done;
}
