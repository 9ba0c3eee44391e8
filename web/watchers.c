#include "web/watchers.h"

#include "storage/stored.h"

/* A comment now and then is how a stream whose client has left gets noticed. */
enum { BEAT_MS = 50, BEATS_PER_EVENT = 5, BEATS_PER_COMMENT = 300 };

typedef struct {
    Exchange *exchange;
    SearchState state;
    uint64_t until_ms;
} Held;

struct Watchers {
    uv_timer_t timer;
    GArray *held;
    GPtrArray *streams;
    GHashTable *changed; /* names not yet announced */
    unsigned beats;
};

static void release(Watchers *watchers, guint index) {
    Exchange *exchange = g_array_index(watchers->held, Held, index).exchange;
    Error error;
    g_array_remove_index_fast(watchers->held, index);
    if (!respond_search(exchange, &error))
        respond_error(exchange, &error);
}

static void broadcast(Watchers *watchers, const char *text) {
    for (guint i = 0; i < watchers->streams->len; i++)
        http_stream_write(watchers->streams->pdata[i], text);
}

static gboolean announce(void *name, G_GNUC_UNUSED void *value, void *watchers) {
    g_autoptr(GString) event = g_string_new("event: change\ndata: {\"search\": ");
    json_append_string(event, name);
    broadcast(watchers, g_string_append(event, "}\n\n")->str);
    return true;
}

static void beat(uv_timer_t *timer) {
    Watchers *watchers = timer->data;
    for (guint i = watchers->held->len; i-- > 0;)
        if (g_array_index(watchers->held, Held, i).until_ms <= uv_now(timer->loop))
            release(watchers, i);
    if (++watchers->beats % BEATS_PER_EVENT == 0)
        g_hash_table_foreach_remove(watchers->changed, announce, watchers);
    if (watchers->beats % BEATS_PER_COMMENT == 0)
        broadcast(watchers, ":\n\n");
    if (!watchers_any(watchers))
        uv_timer_stop(timer);
}

static void keep_beating(Watchers *watchers) {
    if (!uv_is_active((uv_handle_t *)&watchers->timer))
        uv_timer_start(&watchers->timer, beat, BEAT_MS, BEAT_MS);
}

Watchers *watchers_new(uv_loop_t *loop) {
    Watchers *watchers = g_new0(Watchers, 1);
    watchers->timer.data = watchers;
    uv_timer_init(loop, &watchers->timer);
    watchers->held = g_array_new(false, false, sizeof(Held));
    watchers->streams = g_ptr_array_new();
    watchers->changed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return watchers;
}

static void free_closed(uv_handle_t *timer) {
    g_free(timer->data);
}

void watchers_free(Watchers *watchers) {
    g_array_unref(watchers->held);
    g_ptr_array_unref(watchers->streams);
    g_hash_table_unref(watchers->changed);
    uv_close((uv_handle_t *)&watchers->timer, free_closed);
}

static void forget_stream(void *watchers, HttpRequest *request) {
    g_ptr_array_remove_fast(((Watchers *)watchers)->streams, request);
}

bool get_events(Exchange *exchange, G_GNUC_UNUSED Error *error) {
    Watchers *watchers = exchange->api->watchers;
    http_stream_open(exchange->request, "text/event-stream", forget_stream, watchers);
    http_stream_write(exchange->request, ":\n\n");
    g_ptr_array_add(watchers->streams, exchange->request);
    keep_beating(watchers);
    exchange_end(exchange);
    return true;
}

void watchers_hold(Exchange *exchange, SearchState state, int64_t wait_ms) {
    Watchers *watchers = exchange->api->watchers;
    Held held = {exchange, state, uv_now(watchers->timer.loop) + (uint64_t)wait_ms};
    g_array_append_val(watchers->held, held);
    keep_beating(watchers);
}

void watchers_notify(Watchers *watchers, const char *name) {
    if (watchers->streams->len > 0 && !g_hash_table_contains(watchers->changed, name))
        g_hash_table_add(watchers->changed, g_strdup(name));
    for (guint i = watchers->held->len; i-- > 0;) {
        const Held *held = &g_array_index(watchers->held, Held, i);
        if (g_str_equal(held->exchange->search, name) &&
            !stored_is_in_state(held->exchange->api->setup.store, name, held->state))
            release(watchers, i);
    }
}

bool watchers_any(const Watchers *watchers) {
    return watchers->held->len > 0 || watchers->streams->len > 0;
}
