#include "scheduler/edge/forker.h"

#include <stdlib.h>
#include <string.h>

#include "common/paths.h"

enum { READ_SIZE = 4096 };

/* One server process. It is freed once its three handles have closed. */
typedef struct {
    Forker *forker;
    uv_process_t process;
    uv_pipe_t requests, answers;
    int open_handles;
    GArray *unanswered; /* AttemptIds, oldest first */
    GString *line;
    char buffer[READ_SIZE];
} Server;

struct Forker {
    uv_loop_t *loop;
    Forked *forked;
    void *context;
    Server *server;
};

static void on_closed(uv_handle_t *handle) {
    Server *server = handle->data;
    if (--server->open_handles > 0)
        return;
    g_array_unref(server->unanswered);
    g_string_free(server->line, true);
    g_free(server);
}

static void close_server(Server *server) {
    server->forker->server = NULL;
    uv_close((uv_handle_t *)&server->requests, on_closed);
    uv_close((uv_handle_t *)&server->answers, on_closed);
    uv_close((uv_handle_t *)&server->process, on_closed);
}

static void answer_oldest(Server *server, pid_t pid, const char *failure) {
    if (server->unanswered->len == 0)
        return;
    AttemptId attempt = g_array_index(server->unanswered, AttemptId, 0);
    g_array_remove_index(server->unanswered, 0);
    server->forker->forked(server->forker->context, attempt, pid, failure);
}

static void on_server_exit(uv_process_t *process, G_GNUC_UNUSED int64_t status,
                           G_GNUC_UNUSED int signal) {
    Server *server = process->data;
    close_server(server);
    while (server->unanswered->len > 0)
        answer_oldest(server, 0, NULL);
}

static void lend_buffer(uv_handle_t *pipe, G_GNUC_UNUSED size_t wanted, uv_buf_t *buffer) {
    *buffer = uv_buf_init(((Server *)pipe->data)->buffer, READ_SIZE);
}

static void on_answers(uv_stream_t *pipe, ssize_t size, const uv_buf_t *buffer) {
    Server *server = pipe->data;
    for (ssize_t i = 0; i < size; i++) {
        if (buffer->base[i] != '\n') {
            g_string_append_c(server->line, buffer->base[i]);
            continue;
        }
        const char *line = server->line->str;
        pid_t pid = (pid_t)strtol(line, NULL, 10);
        answer_oldest(server, pid,
                      pid > 0 ? NULL : line + MIN(strlen("error "), server->line->len));
        g_string_truncate(server->line, 0);
    }
}

static bool start_server(Forker *forker, Error *error) {
    Server *server = forker->server = g_new(Server, 1);
    *server = (Server){forker, .open_handles = 3,
                       .unanswered = g_array_new(false, false, sizeof(AttemptId)),
                       .line = g_string_new(NULL)};
    uv_pipe_init(forker->loop, &server->requests, false);
    uv_pipe_init(forker->loop, &server->answers, false);
    server->process.data = server->requests.data = server->answers.data = server;
    g_autofree char *program = shipped_path("fthpo-runner");
    char *argv[] = {program, "serve", NULL};
    uv_stdio_container_t stdio[] = {
        {UV_CREATE_PIPE | UV_READABLE_PIPE, {.stream = (uv_stream_t *)&server->requests}},
        {UV_CREATE_PIPE | UV_WRITABLE_PIPE, {.stream = (uv_stream_t *)&server->answers}},
        {.flags = UV_IGNORE}};
    uv_process_options_t options = {.exit_cb = on_server_exit,
                                    .file = program,
                                    .args = argv,
                                    .cwd = "/",
                                    .flags = UV_PROCESS_DETACHED,
                                    .stdio_count = G_N_ELEMENTS(stdio),
                                    .stdio = stdio};
    int code = uv_spawn(forker->loop, &server->process, &options);
    if (code != 0) {
        close_server(server);
        return error_set(error, ERROR_SYSTEM, "can't run %s: %s; install fthpo again", program,
                         uv_strerror(code));
    }
    uv_read_start((uv_stream_t *)&server->answers, lend_buffer, on_answers);
    return true;
}

static void on_written(uv_write_t *write, G_GNUC_UNUSED int status) {
    /* A write fails only because the server has died, and its exit answers for that. */
    g_free(write->data);
    g_free(write);
}

bool forker_fork(Forker *forker, const char *mode, const char *job, AttemptId attempt,
                 Error *error) {
    if (!forker->server && !start_server(forker, error))
        return false;
    uv_write_t *write = g_new(uv_write_t, 1);
    write->data = g_strdup_printf("%s %s\n", mode, job);
    uv_buf_t line = uv_buf_init(write->data, (unsigned)strlen(write->data));
    g_array_append_val(forker->server->unanswered, attempt);
    if (uv_write(write, (uv_stream_t *)&forker->server->requests, &line, 1, on_written) != 0)
        on_written(write, -1);
    return true;
}

Forker *forker_new(uv_loop_t *loop, Forked *forked, void *context) {
    return g_memdup2(&(Forker){loop, forked, context}, sizeof(Forker));
}

void forker_free(Forker *forker) {
    if (forker->server)
        close_server(forker->server);
    g_free(forker);
}
