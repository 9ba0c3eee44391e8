/* Clients that wait for news: server-sent events, and requests held while a search is in a state.
 */
#pragma once

#include "web/exchange.h"

Watchers *watchers_new(uv_loop_t *loop);
void watchers_free(Watchers *watchers);

Handler get_events;
/* Responds with the search once it has left `state`, or after `wait_ms`. */
void watchers_hold(Exchange *exchange, SearchState state, int64_t wait_ms);
void watchers_notify(Watchers *watchers, const char *name);
bool watchers_any(const Watchers *watchers);
