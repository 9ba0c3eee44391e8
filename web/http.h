/* An HTTP server on the libuv loop: libmicrohttpd, polled through its epoll descriptor. A handler
 * may respond at once or later; the request stays valid until then, even if the client leaves. */
#pragma once

#include <uv.h>

#include "common/error.h"

enum { HTTP_MOST_CONNECTIONS = 4096, HTTP_LARGEST_BODY = 8 << 20 };

typedef struct HttpServer HttpServer;
typedef struct HttpRequest HttpRequest;

typedef struct {
    void *context;
    /* From the headers alone. A stranger's body is thrown away, and its connection has little time.
     */
    bool (*is_known)(void *context, HttpRequest *request);
    void (*handle)(void *context, HttpRequest *request);
    const char *certificate, *key; /* PEM, or NULL for plain HTTP */
} HttpSetup;

/* Takes the listening socket. */
HttpServer *http_start(uv_loop_t *loop, int socket, const HttpSetup *setup, Error *error);
/* Sends the responses that are ready, and drops every other request. */
void http_stop(HttpServer *server);

const char *http_method(const HttpRequest *request);
const char *http_path(const HttpRequest *request);
const char *http_header(const HttpRequest *request, const char *name);
const char *http_query(const HttpRequest *request, const char *name);
/* NULL where it passed the limit. */
const GString *http_body(const HttpRequest *request);

/* Takes the body. `header` is NULL, or a name and a value. */
void http_respond(HttpRequest *request, unsigned status, const char *type, GString *body,
                  const char *const header[2]);

/* A response that goes on until the client leaves, when `closed` is called. */
void http_stream_open(HttpRequest *request, const char *type, void (*closed)(void *, HttpRequest *),
                      void *context);
/* A client that has stopped reading misses the text. */
void http_stream_write(HttpRequest *request, const char *text);
