/* One API call on its way from a route to its response. Private to this folder. */
#pragma once

#include "storage/views.h"
#include "web/api.h"
#include "web/http.h"
#include "web/tokens.h"

typedef struct Watchers Watchers;

struct Api {
    ApiSetup setup;
    HttpServer *http;
    char *login; /* see tokens.h */
    Viewer viewer;
    Watchers *watchers;
    GHashTable *exchanges; /* those not yet responded to */
    uint64_t heard_at_ms;
};

typedef struct {
    Api *api;
    HttpRequest *request;
    char *search;
    int64_t trial;
    Bearer bearer;
    AttemptId runner; /* for BEARER_RUNNER */
    Json *body;
    Call call;
} Exchange;

/* A handler returns false to have its error sent. Otherwise it responds, at once or later. */
typedef bool Handler(Exchange *exchange, Error *error);

/* Each of these frees the exchange. */
void respond_text(Exchange *exchange, unsigned status, const char *type, GString *body,
                  const char *const header[2]);
void respond_json(Exchange *exchange, unsigned status, const Json *body);
void respond_error(Exchange *exchange, const Error *error);
/* For a response that has been set in another way. */
void exchange_end(Exchange *exchange);

/* A whole-number query parameter; `value` keeps its default where it is absent or empty. */
bool query_number(const Exchange *exchange, const char *name, int64_t least, int64_t most,
                  int64_t *value, Error *error);

/* reads.c */
Handler get_searches, get_search, get_trials, get_trial, get_log, get_machine;
bool respond_search(Exchange *exchange, Error *error);
/* Every search, newest first, as a list. */
Json *list_searches(const Api *api, Error *error);
/* descriptions.c */
Handler get_openapi, get_spec_schema;
/* prometheus.c */
Handler get_metrics;
/* calls.c */
Handler post_spec, post_call, post_login, post_shutdown;
