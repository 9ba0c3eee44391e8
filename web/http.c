#include "web/http.h"

#include <microhttpd.h>
#include <string.h>

enum {
    STRANGER_TIMEOUT_S = 10,
    KNOWN_TIMEOUT_S = 600,
    /* Reading a refused body to its end lets the client see the refusal, but only this far. */
    LARGEST_DRAINED = 4 * HTTP_LARGEST_BODY,
    STREAM_BLOCK = 4096,
    STREAM_BACKLOG = 64 << 10,
};

struct HttpServer {
    struct MHD_Daemon *daemon;
    HttpSetup setup;
    uv_poll_t poll;
    uv_timer_t timer;
    GHashTable *suspended;
    bool resumed, stopping;
};

struct HttpRequest {
    HttpServer *server;
    struct MHD_Connection *connection;
    const char *method, *path;
    GString *body;
    size_t received;
    bool known, handled;
    unsigned status;
    struct MHD_Response *response;
    GString *unsent; /* of a stream */
    void (*closed)(void *, HttpRequest *);
    void *closed_context;
};

static const char *const fixed_headers[][2] = {
    {"Content-Security-Policy", "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
                                "form-action 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"},
};

static void on_timer(uv_timer_t *timer);

static void run(HttpServer *server) {
    MHD_UNSIGNED_LONG_LONG wait_ms = 0;
    server->resumed = false;
    MHD_run(server->daemon);
    if (server->resumed || MHD_get_timeout(server->daemon, &wait_ms) == MHD_YES)
        uv_timer_start(&server->timer, on_timer, wait_ms, 0);
}

static void on_timer(uv_timer_t *timer) {
    run(timer->data);
}

static void on_ready(uv_poll_t *poll, G_GNUC_UNUSED int status, G_GNUC_UNUSED int events) {
    run(poll->data);
}

static void suspend(HttpRequest *request) {
    g_hash_table_add(request->server->suspended, request);
    MHD_suspend_connection(request->connection);
}

static void resume(HttpRequest *request) {
    HttpServer *server = request->server;
    if (!g_hash_table_remove(server->suspended, request))
        return;
    MHD_resume_connection(request->connection);
    server->resumed = true;
    uv_timer_start(&server->timer, on_timer, 0, 0);
}

static void set_response(HttpRequest *request, unsigned status, const char *type,
                         struct MHD_Response *response) {
    for (size_t i = 0; i < G_N_ELEMENTS(fixed_headers); i++)
        MHD_add_response_header(response, fixed_headers[i][0], fixed_headers[i][1]);
    MHD_add_response_header(response, "Content-Type", type);
    request->status = status;
    request->response = response;
    resume(request);
}

void http_respond(HttpRequest *request, unsigned status, const char *type, GString *body,
                  const char *const header[2]) {
    size_t size = body->len;
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback(
        size, g_string_free(body, false), g_free);
    if (header)
        MHD_add_response_header(response, header[0], header[1]);
    set_response(request, status, type, response);
}

static ssize_t read_stream(void *context, G_GNUC_UNUSED uint64_t position, char *out, size_t most) {
    HttpRequest *request = context;
    size_t size = MIN(most, request->unsent->len);
    if (request->server->stopping)
        return MHD_CONTENT_READER_END_OF_STREAM;
    if (size == 0)
        suspend(request);
    memcpy(out, request->unsent->str, size);
    g_string_erase(request->unsent, 0, (gssize)size);
    return (ssize_t)size;
}

void http_stream_open(HttpRequest *request, const char *type, void (*closed)(void *, HttpRequest *),
                      void *context) {
    request->unsent = g_string_new(NULL);
    request->closed = closed;
    request->closed_context = context;
    set_response(request, MHD_HTTP_OK, type,
                 MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK, read_stream,
                                                   request, NULL));
}

void http_stream_write(HttpRequest *request, const char *text) {
    if (request->unsent->len < STREAM_BACKLOG)
        g_string_append(request->unsent, text);
    resume(request);
}

static HttpRequest *begin_request(HttpServer *server, struct MHD_Connection *connection,
                                  const char *method, const char *path) {
    HttpRequest *request = g_new(HttpRequest, 1);
    *request = (HttpRequest){server, connection, method, path, g_string_new(NULL)};
    request->known = server->setup.is_known(server->setup.context, request);
    if (request->known)
        MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT,
                                  (unsigned)KNOWN_TIMEOUT_S);
    const char *length = http_header(request, "Content-Length");
    if (length && g_ascii_strtoull(length, NULL, 10) > LARGEST_DRAINED)
        request->received = LARGEST_DRAINED;
    return request;
}

static bool receive(HttpRequest *request, const char *data, size_t *size) {
    request->received += *size;
    if (request->known && request->received <= HTTP_LARGEST_BODY)
        g_string_append_len(request->body, data, (gssize)*size);
    *size = 0;
    return request->received <= LARGEST_DRAINED;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method,
                                  G_GNUC_UNUSED const char *version, const char *data, size_t *size,
                                  void **state) {
    HttpServer *server = context;
    HttpRequest *request = *state;
    if (!request) {
        *state = request = begin_request(server, connection, method, path);
        if (request->received == 0)
            return MHD_YES;
    }
    if (*size > 0)
        return receive(request, data, size) ? MHD_YES : MHD_NO;
    if (!request->handled && !server->stopping) {
        request->handled = true;
        server->setup.handle(server->setup.context, request);
    }
    if (request->response)
        return MHD_queue_response(connection, request->status, request->response);
    if (server->stopping)
        return MHD_NO;
    suspend(request);
    return MHD_YES;
}

static void on_completed(G_GNUC_UNUSED void *context,
                         G_GNUC_UNUSED struct MHD_Connection *connection, void **state,
                         G_GNUC_UNUSED enum MHD_RequestTerminationCode code) {
    HttpRequest *request = g_steal_pointer(state);
    if (!request)
        return;
    if (request->closed) {
        request->closed(request->closed_context, request);
        g_string_free(request->unsent, true);
    }
    if (request->response)
        MHD_destroy_response(request->response);
    g_string_free(request->body, true);
    g_free(request);
}

static struct MHD_Daemon *start_daemon(HttpServer *server, int socket) {
    const HttpSetup *setup = &server->setup;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, socket, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, HTTP_MOST_CONNECTIONS, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, STRANGER_TIMEOUT_S, NULL},
        {setup->key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, (void *)setup->key},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)setup->certificate},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (setup->key ? MHD_USE_TLS : 0);
    return MHD_start_daemon(flags, 0, NULL, NULL, on_request, server, MHD_OPTION_NOTIFY_COMPLETED,
                            on_completed, NULL, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
}

HttpServer *http_start(uv_loop_t *loop, int socket, const HttpSetup *setup, Error *error) {
    HttpServer *server = g_new0(HttpServer, 1);
    server->setup = *setup;
    server->daemon = start_daemon(server, socket);
    if (!server->daemon) {
        g_free(server);
        error_set(error, ERROR_SYSTEM, "the HTTP server didn't start%s",
                  setup->key ? "; check that the key belongs to the certificate" : "");
        return NULL;
    }
    server->suspended = g_hash_table_new(NULL, NULL);
    server->poll.data = server->timer.data = server;
    uv_timer_init(loop, &server->timer);
    uv_poll_init(loop, &server->poll,
                 MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_poll_start(&server->poll, UV_READABLE, on_ready);
    return server;
}

static void free_server(uv_handle_t *timer) {
    g_free(timer->data);
}

static void close_timer(uv_handle_t *poll) {
    uv_close((uv_handle_t *)&((HttpServer *)poll->data)->timer, free_server);
}

void http_stop(HttpServer *server) {
    server->stopping = true;
    g_autoptr(GList) waiting = g_hash_table_get_keys(server->suspended);
    for (GList *link = waiting; link; link = link->next)
        resume(link->data);
    /* One pass queues the resumed responses, and the next sends them. */
    MHD_run(server->daemon);
    MHD_run(server->daemon);
    uv_timer_stop(&server->timer);
    uv_close((uv_handle_t *)&server->poll, close_timer);
    MHD_stop_daemon(server->daemon);
    g_hash_table_unref(server->suspended);
}

const char *http_method(const HttpRequest *request) {
    return request->method;
}

const char *http_path(const HttpRequest *request) {
    return request->path;
}

const char *http_header(const HttpRequest *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const char *http_query(const HttpRequest *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

const GString *http_body(const HttpRequest *request) {
    return request->received <= HTTP_LARGEST_BODY ? request->body : NULL;
}
