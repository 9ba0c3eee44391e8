#include "trial-runner/finetune/channel/channel.h"

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { PROGRESS_GAP_US = 250000 };

struct Channel {
    FILE *answers;  /* the socket, or NULL with no runner */
    GRecMutex lock; /* a crash may be reported from inside a send */
    int64_t progress_at_us;
    char *progress_message;
};

static int connect_to(const char *name, Error *error) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(name);
    if (length >= sizeof address.sun_path) {
        error_set(error, ERROR_SYSTEM, "FTHPO_SOCKET is too long: %s", name);
        return -1;
    }
    g_strlcpy(address.sun_path, name, sizeof address.sun_path);
    if (name[0] == '@')
        address.sun_path[0] = '\0';
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    socklen_t size = offsetof(struct sockaddr_un, sun_path) + length;
    if (fd >= 0 && connect(fd, (struct sockaddr *)&address, size) == 0)
        return fd;
    error_from_errno(error, "can't reach the trial runner at %s", name);
    if (fd >= 0)
        close(fd);
    return -1;
}

Channel *channel_open(Error *error) {
    const char *name = g_getenv("FTHPO_SOCKET");
    bool has_runner = name && *name;
    int fd = has_runner ? connect_to(name, error) : -1;
    if (has_runner && fd < 0)
        return NULL;
    Channel *channel = g_new0(Channel, 1);
    channel->answers = fd >= 0 ? fdopen(fd, "r") : NULL;
    g_rec_mutex_init(&channel->lock);
    return channel;
}

void channel_close(Channel *channel) {
    if (channel->answers)
        fclose(channel->answers);
    g_rec_mutex_clear(&channel->lock);
    g_free(channel->progress_message);
    g_free(channel);
}

static Json *message_new(const char *type) {
    Json *message = json_object();
    json_set_string(message, "type", type);
    return message;
}

/* Frees `message`. */
static void deliver(Channel *channel, Json *message) {
    g_autoptr(GString) line = g_string_new(NULL);
    json_append(line, message);
    cJSON_Delete(message);
    g_string_append_c(line, '\n');
    g_rec_mutex_lock(&channel->lock);
    if (!channel->answers) {
        fputs(line->str, stdout);
        fflush(stdout);
    }
    for (ssize_t done = 0, sent = 0; channel->answers && sent >= 0 && done < (ssize_t)line->len;
         done += sent)
        sent = TEMP_FAILURE_RETRY(
            send(fileno(channel->answers), line->str + done, line->len - done, MSG_NOSIGNAL));
    g_rec_mutex_unlock(&channel->lock);
}

static bool await_verdict(Channel *channel, Verdict *verdict, Error *error) {
    g_autofree char *line = NULL;
    size_t capacity = 0;
    if (getline(&line, &capacity, channel->answers) <= 0)
        return error_set(error, ERROR_UNAVAILABLE, "the trial runner has gone");
    g_autoptr(Json) answer = json_parse(line, -1, error);
    if (!answer)
        return error_prefix(error, "the trial runner's answer");
    const char *action = json_string(answer, "action", "continue");
    verdict->action = g_str_equal(action, "stop")    ? VERDICT_STOP
                      : g_str_equal(action, "pause") ? VERDICT_PAUSE
                                                     : VERDICT_CONTINUE;
    verdict->keep = json_bool(answer, "keep", false);
    verdict->checkpoint = json_bool(answer, "checkpoint", false);
    return true;
}

bool channel_report(Channel *channel, const Report *report, Verdict *verdict, Error *error) {
    Json *message = message_new("report");
    json_set_number(message, "epoch", report->epoch);
    json_set(message, "metrics", json_copy(report->metrics));
    json_set_bool(message, "resumable", report->resumable);
    json_set_number(message, "epochs", report->epochs);
    deliver(channel, message);
    *verdict = (Verdict){VERDICT_CONTINUE, .keep = true};
    return !channel->answers || await_verdict(channel, verdict, error);
}

static bool progress_is_due(Channel *channel, const char *text) {
    int64_t now_us = g_get_monotonic_time();
    g_rec_mutex_lock(&channel->lock);
    bool due = now_us - channel->progress_at_us >= PROGRESS_GAP_US ||
               g_strcmp0(text, channel->progress_message) != 0;
    if (due) {
        channel->progress_at_us = now_us;
        g_free(channel->progress_message);
        channel->progress_message = g_strdup(text);
    }
    g_rec_mutex_unlock(&channel->lock);
    return due;
}

static void progress(Channel *channel, int64_t step, int64_t steps, const char *text,
                     bool downloading) {
    if (!progress_is_due(channel, text))
        return;
    Json *message = message_new("progress");
    if (steps > 0) {
        json_set_number(message, "step", (double)step);
        json_set_number(message, "steps", (double)steps);
    }
    if (text)
        json_set_string(message, "message", text);
    if (downloading)
        json_set_bool(message, "downloading", true);
    deliver(channel, message);
}

void channel_progress(Channel *channel, int64_t step, int64_t steps, const char *message) {
    progress(channel, step, steps, message, false);
}

void channel_downloading(Channel *channel, int64_t bytes, int64_t total_bytes,
                         const char *message) {
    progress(channel, bytes, total_bytes, message, true);
}

void channel_facts(Channel *channel, const Json *facts) {
    Json *message = message_new("notes");
    json_set(message, "facts", json_copy(facts));
    deliver(channel, message);
}

void channel_checkpoint(Channel *channel, double epoch, double save_s) {
    Json *message = message_new("notes");
    json_set_number(message, "checkpoint_epoch", epoch);
    json_set_number(message, "save_s", save_s);
    deliver(channel, message);
}

void channel_warning(Channel *channel, const char *kind, const char *text) {
    Json *message = message_new("notes"), *warning = json_set(message, "warning", json_object());
    json_set_string(warning, "kind", kind);
    json_set_string(warning, "message", text);
    deliver(channel, message);
}

static Json *failure_new(const char *kind, const char *text) {
    fprintf(stderr, "%s\n", text);
    Json *message = message_new("failure");
    json_set_string(message, "kind", kind);
    json_set_string(message, "message", text);
    return message;
}

void channel_send_failure(Channel *channel, const char *kind, const char *text,
                          const char *traceback) {
    Json *message = failure_new(kind, text);
    if (traceback)
        json_set_string(message, "traceback", traceback);
    deliver(channel, message);
}

void channel_failure(Channel *channel, const Error *error) {
    Json *message =
        failure_new(error->kind == ERROR_MEMORY ? "out_of_memory" : "exception", error->message);
    if (error->kind == ERROR_INPUT) {
        json_set_bool(message, "input", true);
        json_set_string(message, "field", *error->field ? error->field : "finetune");
    }
    deliver(channel, message);
}
