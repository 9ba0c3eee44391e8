#include "cli/api.h"

#include <string.h>
#include <sys/wait.h>

#include "cli/local_daemon.h"
#include "common/http_client.h"

enum {
    CONNECT_LIMIT_MS = 60 * 1000,
    RESTART_GRACE_MS = 5 * 1000, /* for whoever stopped the daemon to start their own */
    PATIENCE_MS = 5 * 60 * 1000,
    LONGEST_NAP_MS = 200,
};

struct Api {
    HttpClient *client; /* NULL while no daemon is known to answer */
    char *url;
    char *token;
    bool remote;
    bool patient;
    bool never_start;
};

Api *api_new(void) {
    Api *api = g_new0(Api, 1);
    api->remote = g_getenv("FTHPO_URL") && *g_getenv("FTHPO_URL");
    return api;
}

static void disconnect(Api *api) {
    g_clear_pointer(&api->client, http_client_free);
    g_clear_pointer(&api->url, g_free);
    g_clear_pointer(&api->token, g_free);
}

void api_free(Api *api) {
    disconnect(api);
    g_free(api);
}

bool api_is_remote(const Api *api) {
    return api->remote;
}

void api_be_patient(Api *api) {
    api->patient = true;
}

void api_never_start(Api *api) {
    api->never_start = true;
}

static int64_t now_ms(void) {
    return g_get_monotonic_time() / 1000;
}

/* Short at first, since a daemon starts in milliseconds. */
static void nap(int64_t since_ms) {
    g_usleep(1000 * (gulong)CLAMP((now_ms() - since_ms) / 8, 1, LONGEST_NAP_MS));
}

static bool keeps_token_secret(const char *url) {
    return g_regex_match_simple(
        "^(https://.+|http://(localhost|127(\\.\\d+){3}|\\[::1\\])(:\\d+)?/?)$", url, 0, 0);
}

static bool remote_address(Api *api, Error *error) {
    const char *token = g_getenv("FTHPO_TOKEN");
    api->url = g_strstrip(g_strdup(g_getenv("FTHPO_URL")));
    api->token = g_strstrip(g_strdup(token ? token : ""));
    if (!keeps_token_secret(api->url))
        return error_set(error, ERROR_INPUT,
                         "FTHPO_URL must be https://HOST:PORT, or http://127.0.0.1:PORT through a "
                         "tunnel; copy it from the file `url` in the daemon's home");
    if (!g_regex_match_simple("^[!-~]+$", api->token, 0, 0))
        return error_set(error, ERROR_INPUT,
                         "FTHPO_URL is set, so set FTHPO_TOKEN to the content of the file `token` "
                         "in that daemon's home");
    return true;
}

static bool find_address(Api *api, Error *error) {
    if (api->remote)
        return remote_address(api, error);
    return local_daemon_address(&api->url, &api->token) ||
           error_set(error, ERROR_UNAVAILABLE,
                     "no daemon is listening; see daemon.log in its home");
}

/* A first, harmless call, so that a change is never sent to a daemon that is on its way out. */
static Json *greet(Api *api, Error *error) {
    Json *machine = NULL;
    disconnect(api);
    if (find_address(api, error)) {
        api->client = http_client_new(api->url, api->token);
        http_client_set_timeout(api->client, CONNECT_LIMIT_MS);
        machine = http_call(api->client, "GET", "/api/v1/machine", NULL, error);
        http_client_set_timeout(api->client, 0);
    }
    if (!machine)
        disconnect(api);
    return machine;
}

static bool start_daemon(const Api *api, DaemonStart *start, Error *error) {
    if (api->patient && !start->pid && local_daemon_was_stopped())
        return error_set(error, ERROR_CONFLICT,
                         "the daemon was shut down. Running trials go on, and the searches carry "
                         "on once `fthpo serve` or any other command starts a daemon");
    return local_daemon_ensure(start, error);
}

static bool connect_within(Api *api, int64_t limit_ms, int64_t start_after_ms, Error *error) {
    DaemonStart start = {0};
    for (int64_t began_ms = now_ms();; nap(began_ms)) {
        g_autoptr(Json) machine = greet(api, error);
        if (machine) {
            local_daemon_settle(&start, (pid_t)json_int(machine, "pid", start.pid));
            return true;
        }
        int64_t waited_ms = now_ms() - began_ms;
        if (error->kind != ERROR_UNAVAILABLE || waited_ms >= limit_ms) {
            if (api->remote && error->kind != ERROR_INPUT)
                error_append(error, "\nCheck FTHPO_URL and FTHPO_TOKEN.");
            return false;
        }
        if (api->never_start && !local_daemon_lives())
            return false;
        if (!api->remote && waited_ms >= start_after_ms && !start_daemon(api, &start, error))
            return false;
    }
}

static bool reconnect(Api *api, Error *error) {
    waitpid(-1, NULL, WNOHANG); /* the daemon that went may have been our child */
    return connect_within(api, PATIENCE_MS, RESTART_GRACE_MS, error);
}

/* Anyone may listen at the address of a daemon that has gone since the last call. */
static bool connected(Api *api, Error *error) {
    if (api->client && (api->remote || local_daemon_lives()))
        return true;
    return api->patient ? reconnect(api, error)
                        : connect_within(api, api->remote ? 0 : CONNECT_LIMIT_MS, 0, error);
}

GString *api_fetch(Api *api, const char *path, Error *error) {
    g_autoptr(GString) reply = g_string_new(NULL);
    long status = 0;
    if (!connected(api, error))
        return NULL;
    for (int64_t began_ms = now_ms();; nap(began_ms)) {
        status = http_send(api->client, "GET", path, NULL, g_string_truncate(reply, 0), error);
        if (status >= 400)
            http_reply_error(status, reply, error);
        else if (status)
            return g_steal_pointer(&reply);
        if (!api->patient || error->kind != ERROR_UNAVAILABLE ||
            now_ms() - began_ms > PATIENCE_MS || !reconnect(api, error))
            return NULL;
    }
}

Json *api_get(Api *api, Error *error, const char *format, ...) {
    g_autoptr(GString) path = g_string_new("/api/v1");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(path, format, arguments);
    va_end(arguments);
    g_autoptr(GString) reply = api_fetch(api, path->str, error);
    if (!reply)
        return NULL;
    Json *value = json_parse(reply->str, (gssize)reply->len, error);
    if (!value)
        error_set(error, ERROR_SYSTEM, "the reply from %s is not JSON", api->url);
    return value;
}

Json *api_change(Api *api, const char *method, const char *path, const Json *body, Error *error) {
    g_autofree char *whole = g_strconcat("/api/v1", path, NULL);
    return connected(api, error) ? http_call(api->client, method, whole, body, error) : NULL;
}

char *api_page_url(const Api *api) {
    size_t length = strcspn(api->url, "#");
    return g_strndup(api->url, length - (api->url[length - 1] == '/'));
}
