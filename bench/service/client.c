/* Drives an `external` search with trials that do no work, from many connections at once, and
 * prints one line of JSON. The daemon is that of FTHPO_URL and FTHPO_TOKEN. */
#include <stdio.h>

#include "common/http_client.h"

enum { CALL_TIMEOUT_MS = 30000, RETRY_GAP_US = 1000 };

typedef struct {
    const char *url, *token, *search;
    int clients, reports, seconds;
    int64_t deadline_us;
} Options;

typedef struct {
    int trials, errors;
    GArray *delays_ms; /* of each report */
} Tally;

typedef struct {
    const Options *options;
    HttpClient *http;
    GThread *thread;
    long status; /* of the last call */
    Tally tally;
} Client;

static bool has_time(const Client *client) {
    return client->options->seconds == 0 || g_get_monotonic_time() < client->options->deadline_us;
}

static Json *post(Client *client, const char *call, const char *body) {
    g_autofree char *path =
        g_strdup_printf("/api/v1/searches/%s/%s", client->options->search, call);
    g_autoptr(GString) text = g_string_new(NULL);
    Error error;
    client->status = http_send(client->http, "POST", path, body, text, &error);
    Json *reply = NULL;
    if (client->status >= 400)
        http_reply_error(client->status, text, &error);
    else if (client->status != 0)
        reply = text->len ? json_parse(text->str, (gssize)text->len, &error) : json_object();
    if (!reply && client->tally.errors++ == 0)
        fprintf(stderr, "%s: %s\n", path, error.message);
    return reply;
}

/* Returns whether the trial goes on. */
static bool report(Client *client, const Json *trial, int epoch) {
    double x = json_number(json_get(trial, "params"), "x", 0);
    g_autofree char *call = g_strdup_printf("trials/%d/reports", (int)json_int(trial, "trial", 0));
    g_autofree char *body =
        g_strdup_printf("{\"attempt\": %d, \"epoch\": %d, \"metrics\": {\"loss\": %g}}",
                        (int)json_int(trial, "attempt", 0), epoch, x * x + 1.0 / epoch);
    int64_t started_us = g_get_monotonic_time();
    g_autoptr(Json) reply = post(client, call, body);
    double delay_ms = (double)(g_get_monotonic_time() - started_us) / 1000;
    g_array_append_val(client->tally.delays_ms, delay_ms);
    return g_str_equal(json_string(reply, "action", ""), "continue");
}

static void run_trial(Client *client, const Json *trial) {
    client->tally.trials++;
    for (int epoch = 1; epoch <= client->options->reports && has_time(client); epoch++)
        if (!report(client, trial, epoch))
            return;
    g_autofree char *call = g_strdup_printf("trials/%d/finish", (int)json_int(trial, "trial", 0));
    g_autofree char *body =
        g_strdup_printf("{\"attempt\": %d}", (int)json_int(trial, "attempt", 0));
    cJSON_Delete(post(client, call, body));
}

/* An error ends a client: the trial that it leaves open would keep the search from ending. */
static void *run_client(void *data) {
    Client *client = data;
    while (has_time(client) && client->tally.errors == 0) {
        g_autoptr(Json) trial = post(client, "ask", "{}");
        if (!trial || client->status == 204)
            break;
        if (client->status == 202)
            g_usleep(RETRY_GAP_US);
        else
            run_trial(client, trial);
    }
    return NULL;
}

static Tally tally_new(void) {
    return (Tally){.delays_ms = g_array_new(false, false, sizeof(double))};
}

static void start_client(Client *client, const Options *options) {
    *client =
        (Client){options, http_client_new(options->url, options->token), .tally = tally_new()};
    http_client_set_timeout(client->http, CALL_TIMEOUT_MS);
    client->thread = g_thread_new("client", run_client, client);
}

static void join_client(Client *client, Tally *total) {
    g_thread_join(client->thread);
    g_autoptr(GArray) delays_ms = client->tally.delays_ms;
    total->trials += client->tally.trials;
    total->errors += client->tally.errors;
    g_array_append_vals(total->delays_ms, delays_ms->data, delays_ms->len);
    http_client_free(client->http);
}

static int compare_delays(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static double percentile(const GArray *sorted, size_t percent) {
    return sorted->len ? g_array_index(sorted, double, (sorted->len - 1) * percent / 100) : 0;
}

static void print_tally(Tally *total, double seconds) {
    g_array_sort(total->delays_ms, compare_delays);
    printf("{\"trials\": %d, \"reports\": %u, \"errors\": %d, \"seconds\": %.4f, "
           "\"median_ms\": %.3f, \"p99_ms\": %.3f}\n",
           total->trials, total->delays_ms->len, total->errors, seconds,
           percentile(total->delays_ms, 50), percentile(total->delays_ms, 99));
}

static bool parse_options(Options *o, int argc, char **argv) {
    *o = (Options){g_getenv("FTHPO_URL"), g_getenv("FTHPO_TOKEN"), .clients = 2, .reports = 5};
    const GOptionEntry entries[] = {
        {"clients", 0, 0, G_OPTION_ARG_INT, &o->clients, "Connections (2)", "N"},
        {"reports", 0, 0, G_OPTION_ARG_INT, &o->reports, "Reports of a trial (5)", "N"},
        {"seconds", 0, 0, G_OPTION_ARG_INT, &o->seconds, "When to stop (at the search's end)", "N"},
        {0},
    };
    g_autoptr(GOptionContext) usage = g_option_context_new("SEARCH");
    g_option_context_add_main_entries(usage, entries, NULL);
    if (!g_option_context_parse(usage, &argc, &argv, NULL) || argc != 2 || o->clients < 1)
        return false;
    o->search = argv[1];
    return o->url && o->token;
}

int main(int argc, char **argv) {
    Options options;
    if (!parse_options(&options, argc, argv)) {
        fputs("Set FTHPO_URL and FTHPO_TOKEN, and name one search; see --help\n", stderr);
        return 2;
    }
    int64_t started_us = g_get_monotonic_time();
    options.deadline_us = started_us + (int64_t)options.seconds * G_USEC_PER_SEC;
    g_autofree Client *clients = g_new(Client, options.clients);
    Tally total = tally_new();
    for (int i = 0; i < options.clients; i++)
        start_client(&clients[i], &options);
    for (int i = 0; i < options.clients; i++)
        join_client(&clients[i], &total);
    print_tally(&total, (double)(g_get_monotonic_time() - started_us) / G_USEC_PER_SEC);
    g_array_unref(total.delays_ms);
    return 0;
}
