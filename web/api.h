/* The HTTP API and the page (see docs/api.md). */
#pragma once

#include <uv.h>

#include "storage/store.h"
#include "web/service.h"
#include "web/tls.h"

typedef struct Api Api;

/* All of it is borrowed, but for the socket. */
typedef struct {
    uv_loop_t *loop;
    int socket;
    const Identity *identity; /* its members are NULL for plain HTTP */
    const char *home, *secret;
    Store *store;
    Service service;
} ApiSetup;

Api *api_start(const ApiSetup *setup, Error *error);
void api_stop(Api *api);

/* Wakes whoever waits on the search, or follows the events. */
void api_search_changed(Api *api, const char *name);
/* Zero while someone follows the events. */
double api_idle_s(const Api *api);
