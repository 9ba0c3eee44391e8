/* A blocking client of the daemon's API, on one kept connection. */
#pragma once

#include "common/json.h"

typedef struct HttpClient HttpClient;

/* `url` is http://HOST:PORT or https://HOST:PORT. An https URL may end in #sha256//BASE64, the
 * digest of the server's public key, which is then trusted in place of any authority. */
HttpClient *http_client_new(const char *url, const char *token);
void http_client_free(HttpClient *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpClient, http_client_free)

/* Limits each call from start to end; 0, the default, waits as long as the daemon takes. */
void http_client_set_timeout(HttpClient *client, long timeout_ms);

/* Appends the reply's body to `reply` and returns its status; or 0 with ERROR_UNAVAILABLE where no
 * answer came. `body` may be NULL. */
long http_send(HttpClient *client, const char *method, const char *path, const char *body,
               GString *reply, Error *error);

/* The parsed reply; an empty one is an empty object. A status of 400 or more becomes the error
 * that the daemon gave, with the kind that fits the status. */
Json *http_call(HttpClient *client, const char *method, const char *path, const Json *body,
                Error *error);

/* Fills `error` from a reply whose status is 400 or more, and returns false. */
bool http_reply_error(long status, const GString *reply, Error *error);
