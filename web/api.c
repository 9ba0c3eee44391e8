#include "web/api.h"

#include <inttypes.h>
#include <string.h>

#include "common/text.h"
#include "web/exchange.h"
#include "web/page/page.h"
#include "web/watchers.h"

#define JSON_TYPE "application/json"
#define SEARCH "/api/v1/searches/*"
#define TRIAL SEARCH "/trials/#"

enum { LOGIN_BYTES = 32 };

typedef enum { FOR_OWNER, FOR_RUNNER_TOO } Access;

/* In a pattern, * is a search's name and # a trial's number. */
static const struct {
    const char *method, *pattern;
    Handler *handler;
    CallKind call;
    Access access;
} routes[] = {
    {"POST", TRIAL "/reports", post_call, CALL_REPORT, FOR_RUNNER_TOO},
    {"POST", TRIAL "/finish", post_call, CALL_FINISH, FOR_RUNNER_TOO},
    {"POST", TRIAL "/progress", post_call, CALL_PROGRESS, FOR_RUNNER_TOO},
    {"POST", TRIAL "/notes", post_call, CALL_NOTES, FOR_RUNNER_TOO},
    {"POST", SEARCH "/ask", post_call, CALL_ASK},
    {"POST", SEARCH "/pause", post_call, CALL_PAUSE},
    {"POST", SEARCH "/resume", post_call, CALL_RESUME},
    {"POST", SEARCH "/cancel", post_call, CALL_CANCEL},
    {"DELETE", SEARCH, post_call, CALL_REMOVE},
    {"POST", "/api/v1/searches", post_spec, CALL_SUBMIT},
    {"POST", "/api/v1/checks", post_spec, CALL_CHECK},
    {"POST", "/api/v1/login", post_login},
    {"POST", "/api/v1/shutdown", post_shutdown},
    {"GET", "/api/v1/searches", get_searches},
    {"GET", SEARCH, get_search},
    {"GET", SEARCH "/trials", get_trials},
    {"GET", TRIAL, get_trial},
    {"GET", TRIAL "/log", get_log},
    {"GET", "/api/v1/machine", get_machine},
    {"GET", "/api/v1/events", get_events},
    {"GET", "/api/v1/openapi.json", get_openapi},
    {"GET", "/api/v1/spec.schema.json", get_spec_schema},
    {"GET", "/metrics", get_metrics},
};

static void free_exchange(void *data) {
    Exchange *exchange = data;
    g_free(exchange->search);
    cJSON_Delete(exchange->body);
    cJSON_Delete(exchange->call.prior);
    g_clear_pointer(&exchange->call.spec, spec_free);
    g_free(exchange);
}

void exchange_end(Exchange *exchange) {
    g_hash_table_remove(exchange->api->exchanges, exchange);
}

void respond_text(Exchange *exchange, unsigned status, const char *type, GString *body,
                  const char *const header[2]) {
    http_respond(exchange->request, status, type, body, header);
    exchange_end(exchange);
}

static GString *json_text(const Json *value) {
    GString *text = g_string_sized_new(256);
    json_append(text, value);
    return g_string_append_c(text, '\n');
}

void respond_json(Exchange *exchange, unsigned status, const Json *body) {
    respond_text(exchange, status, JSON_TYPE, json_text(body), NULL);
}

static void refuse(Exchange *exchange, unsigned status, const char *message, const char *field,
                   const char *const header[2]) {
    g_autoptr(Json) body = json_object();
    Json *error = json_add(body, "error", json_object());
    json_set_string(error, "message", message);
    json_set_string(error, "field", field);
    respond_text(exchange, status, JSON_TYPE, json_text(body), header);
}

void respond_error(Exchange *exchange, const Error *error) {
    static const unsigned statuses[] = {
        [ERROR_INPUT] = 400,       [ERROR_NOT_FOUND] = 404, [ERROR_CONFLICT] = 409,
        [ERROR_UNAVAILABLE] = 503, [ERROR_MEMORY] = 500,    [ERROR_SYSTEM] = 500};
    refuse(exchange, statuses[error->kind], error->message, error->field[0] ? error->field : NULL,
           NULL);
}

bool query_number(const Exchange *exchange, const char *name, int64_t least, int64_t most,
                  int64_t *value, Error *error) {
    const char *text = http_query(exchange->request, name);
    return !text || !*text || g_ascii_string_to_signed(text, 10, least, most, value, NULL) ||
           error_in_field(error, name, "%s must be a whole number from %" PRId64 " to %" PRId64,
                          name, least, most);
}

static bool matches(const char *pattern, const char *path, Exchange *exchange) {
    for (; *pattern; pattern++) {
        size_t length = *pattern == '*'   ? strcspn(path, "/")
                        : *pattern == '#' ? strspn(path, "0123456789")
                                          : *pattern == *path;
        if (length == 0)
            return false;
        if (*pattern == '*' && !exchange->search)
            exchange->search = g_strndup(path, length);
        if (*pattern == '#')
            exchange->trial = g_ascii_strtoll(path, NULL, 10);
        path += length;
    }
    return *path == '\0';
}

static void follow(Exchange *exchange, size_t route) {
    Error error;
    bool own_trial =
        routes[route].access == FOR_RUNNER_TOO && exchange->runner.trial == exchange->trial;
    exchange->call.kind = routes[route].call;
    if (exchange->bearer == BEARER_RUNNER && !own_trial)
        refuse(exchange, 403, "a trial's token can only report for its own attempt", NULL, NULL);
    else if (!http_body(exchange->request))
        refuse(exchange, 413, "the body is larger than the limit of 8 MiB", NULL, NULL);
    else if (!routes[route].handler(exchange, &error))
        respond_error(exchange, &error);
}

static void route(Exchange *exchange) {
    g_autoptr(GString) allowed = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++) {
        if (!matches(routes[i].pattern, http_path(exchange->request), exchange))
            continue;
        if (g_str_equal(routes[i].method, http_method(exchange->request))) {
            follow(exchange, i);
            return;
        }
        g_string_append_printf(allowed, "%s%s", allowed->len ? ", " : "", routes[i].method);
    }
    if (allowed->len > 0)
        refuse(exchange, 405, "this path takes another method; the Allow header names it", NULL,
               (const char *const[]){"Allow", allowed->str});
    else
        refuse(exchange, 404, "there is no such call; /api/v1/openapi.json lists them", NULL, NULL);
}

static Bearer identify(const Api *api, const HttpRequest *request, AttemptId *runner) {
    return bearer_of(api->setup.secret, api->login, http_header(request, "Authorization"), runner);
}

static bool is_known(void *api, HttpRequest *request) {
    AttemptId runner;
    return identify(api, request, &runner) != BEARER_NOBODY;
}

static void handle(void *context, HttpRequest *request) {
    Api *api = context;
    Exchange *exchange = g_memdup2(&(Exchange){api, request}, sizeof(Exchange));
    g_hash_table_add(api->exchanges, exchange);
    const PageFile *file =
        g_str_equal(http_method(request), "GET") ? page_file(http_path(request)) : NULL;
    exchange->bearer = identify(api, request, &exchange->runner);
    if (file) {
        respond_text(exchange, 200, file->content_type,
                     g_string_new_len((const char *)file->bytes, (gssize)file->size), NULL);
    } else if (exchange->bearer == BEARER_NOBODY) {
        refuse(exchange, 401,
               "this call needs the header 'Authorization: Bearer TOKEN', with the content of the "
               "file 'token' in the daemon's FTHPO_HOME",
               NULL, (const char *const[]){"WWW-Authenticate", "Bearer"});
    } else {
        api->heard_at_ms = uv_now(api->setup.loop);
        route(exchange);
    }
}

Api *api_start(const ApiSetup *setup, Error *error) {
    Api *api = g_new0(Api, 1);
    api->setup = *setup;
    api->viewer = (Viewer){setup->store, setup->home, setup->service.describe_trial,
                           setup->service.rank_trial, setup->service.context};
    HttpSetup http = {api, is_known, handle, setup->identity->certificate, setup->identity->key};
    api->http = http_start(setup->loop, setup->socket, &http, error);
    if (!api->http) {
        g_free(api);
        return NULL;
    }
    api->login = text_random_hex(LOGIN_BYTES);
    api->exchanges = g_hash_table_new_full(NULL, NULL, free_exchange, NULL);
    api->watchers = watchers_new(setup->loop);
    api->heard_at_ms = uv_now(setup->loop);
    return api;
}

void api_stop(Api *api) {
    http_stop(api->http);
    watchers_free(api->watchers);
    g_hash_table_unref(api->exchanges);
    g_free(api->login);
    g_free(api);
}

void api_search_changed(Api *api, const char *name) {
    watchers_notify(api->watchers, name);
}

double api_idle_s(const Api *api) {
    return watchers_any(api->watchers)
               ? 0
               : (double)(uv_now(api->setup.loop) - api->heard_at_ms) / 1000;
}
