#include "scheduler/edge/capture.h"

#include <signal.h>

enum { OUT, ERR, STREAMS, READ_SIZE = 16 << 10, LARGEST_OUTPUT = 64 << 20 };

typedef struct {
    uv_process_t process;
    uv_pipe_t pipes[STREAMS];
    uv_timer_t timer;
    GString *texts[STREAMS];
    char buffer[READ_SIZE];
    int status, awaited, open_handles;
    CaptureDone *done;
    void *context;
} Capture;

static void on_closed(uv_handle_t *handle) {
    Capture *run = handle->data;
    if (--run->open_handles > 0)
        return;
    run->done(run->context,
              &(Captured){run->status, run->texts[OUT]->str, g_strstrip(run->texts[ERR]->str)});
    g_string_free(run->texts[OUT], true);
    g_string_free(run->texts[ERR], true);
    g_free(run);
}

static void finish(Capture *run) {
    uv_close((uv_handle_t *)&run->process, on_closed);
    uv_close((uv_handle_t *)&run->pipes[OUT], on_closed);
    uv_close((uv_handle_t *)&run->pipes[ERR], on_closed);
    uv_close((uv_handle_t *)&run->timer, on_closed);
}

static void on_exit_of(uv_process_t *process, int64_t status, int signal) {
    Capture *run = process->data;
    run->status = signal ? -1 : (int)status;
    if (--run->awaited == 0)
        finish(run);
}

static void lend_buffer(uv_handle_t *pipe, G_GNUC_UNUSED size_t wanted, uv_buf_t *buffer) {
    *buffer = uv_buf_init(((Capture *)pipe->data)->buffer, READ_SIZE);
}

static void on_output(uv_stream_t *pipe, ssize_t size, const uv_buf_t *buffer) {
    Capture *run = pipe->data;
    GString *text = run->texts[(uv_pipe_t *)pipe - run->pipes];
    if (size > 0 && text->len < LARGEST_OUTPUT)
        g_string_append_len(text, buffer->base, size);
    if (size < 0 && uv_read_stop(pipe) == 0 && --run->awaited == 0)
        finish(run);
}

/* A program stuck in a driver may not die, so nothing waits for it any longer. */
static void give_up(uv_timer_t *timer) {
    Capture *run = timer->data;
    if (uv_is_active((uv_handle_t *)&run->process))
        uv_kill(-run->process.pid, SIGKILL);
    run->status = -1;
    g_string_append(run->texts[ERR], " (it gave no answer in time)");
    finish(run);
}

void capture(uv_loop_t *loop, const char *const *argv, char **env, uint64_t timeout_ms,
             CaptureDone *done, void *context) {
    Capture *run = g_new(Capture, 1);
    *run = (Capture){
        .awaited = STREAMS + 1, .open_handles = STREAMS + 2, .done = done, .context = context};
    uv_stdio_container_t stdio[] = {{.flags = UV_IGNORE}, {0}, {0}};
    for (int i = 0; i < STREAMS; i++) {
        uv_pipe_init(loop, &run->pipes[i], false);
        run->pipes[i].data = run;
        run->texts[i] = g_string_new(NULL);
        stdio[i + 1] = (uv_stdio_container_t){UV_CREATE_PIPE | UV_WRITABLE_PIPE,
                                              {.stream = (uv_stream_t *)&run->pipes[i]}};
    }
    uv_timer_init(loop, &run->timer);
    run->timer.data = run->process.data = run;
    uv_process_options_t options = {.exit_cb = on_exit_of,
                                    .file = argv[0],
                                    .args = (char **)argv,
                                    .env = env,
                                    .flags = UV_PROCESS_DETACHED,
                                    .stdio_count = G_N_ELEMENTS(stdio),
                                    .stdio = stdio};
    int code = uv_spawn(loop, &run->process, &options);
    if (code != 0) {
        run->status = CAPTURE_NOT_STARTED;
        g_string_printf(run->texts[ERR], "can't run %s: %s", argv[0], uv_strerror(code));
        finish(run);
        return;
    }
    for (int i = 0; i < STREAMS; i++)
        uv_read_start((uv_stream_t *)&run->pipes[i], lend_buffer, on_output);
    uv_timer_start(&run->timer, give_up, timeout_ms, 0);
}

static void abort_one(uv_handle_t *handle, G_GNUC_UNUSED void *context) {
    bool ours = handle->type == UV_PROCESS && ((uv_process_t *)handle)->exit_cb == on_exit_of;
    if (ours && !uv_is_closing(handle))
        give_up(&((Capture *)handle->data)->timer);
}

void capture_abort_all(uv_loop_t *loop) {
    uv_walk(loop, abort_one, NULL);
}
