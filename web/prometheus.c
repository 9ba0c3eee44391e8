/* /metrics, in Prometheus's text format. No label needs escaping: a search's name is plain. */
#include <math.h>

#include "web/exchange.h"

typedef struct {
    const char *name, *help;
    const char *parent, *member; /* where the API's JSON has it; `parent` may be NULL */
} Gauge;

static const Gauge machine_gauges[] = {
    {"fthpo_slots", "Trials that may run at once on the daemon's machine", NULL, "slots"},
    {"fthpo_slots_used", "Trials that run on it", NULL, "running"},
};

static const Gauge gpu_gauges[] = {
    {"fthpo_gpu_granted_ratio", "Share of the GPU that trials hold", NULL, "share_used"},
    {"fthpo_gpu_memory_used_mebibytes", "Memory in use, by any program", NULL, "memory_used_mib"},
};

static const Gauge search_gauges[] = {
    {"fthpo_search_best_objective", "The leading trial's objective", "best", "objective"},
    {"fthpo_search_progress_ratio", "Estimated share of the work that is done", "progress",
     "fraction"},
    {"fthpo_search_elapsed_seconds", "Time spent running", NULL, "elapsed_s"},
    {"fthpo_search_epochs_trained", "Epochs trained by all trials", NULL, "epochs_trained"},
};

static void open_gauge(GString *out, const char *name, const char *help) {
    g_string_append_printf(out, "# HELP %s %s\n# TYPE %s gauge\n", name, help, name);
}

static void add_sample(GString *out, const Gauge *gauge, const Json *subject, const char *label,
                       const char *key) {
    double value =
        json_number(gauge->parent ? json_get(subject, gauge->parent) : subject, gauge->member, NAN);
    char text[NUMBER_TEXT_SIZE];
    if (isnan(value))
        return;
    g_string_append(out, gauge->name);
    if (label)
        g_string_append_printf(out, "{%s=\"%s\"}", label, json_string(subject, key, ""));
    g_string_append_printf(out, " %s\n", number_text(value, text));
}

static void add_gauges(GString *out, const Gauge *gauges, size_t count, const Json *subjects,
                       const char *label, const char *key) {
    for (const Gauge *gauge = gauges; gauge < gauges + count; gauge++) {
        open_gauge(out, gauge->name, gauge->help);
        JSON_EACH (subject, subjects)
            add_sample(out, gauge, subject, label, key);
    }
}

static void add_states(GString *out, const Json *searches) {
    open_gauge(out, "fthpo_search_state", "1 for the state that the search is in");
    JSON_EACH (search, searches)
        g_string_append_printf(out, "fthpo_search_state{search=\"%s\",state=\"%s\"} 1\n",
                               json_string(search, "name", ""), json_string(search, "state", ""));
    open_gauge(out, "fthpo_trials", "Trials by state");
    JSON_EACH (search, searches)
        for (TrialState state = 0; state < TRIAL_STATE_COUNT; state++)
            g_string_append_printf(
                out, "fthpo_trials{search=\"%s\",state=\"%s\"} %.0f\n",
                json_string(search, "name", ""), trial_state_name(state),
                json_number(json_get(search, "counts"), trial_state_name(state), 0));
}

bool get_metrics(Exchange *exchange, Error *error) {
    const Service *service = &exchange->api->setup.service;
    g_autoptr(Json) searches = list_searches(exchange->api, error), machines = json_array();
    if (!searches)
        return false;
    const Json *machine = json_push(machines, service->describe_machine(service->context));
    GString *out = g_string_new(NULL);
    open_gauge(out, "fthpo_held", "1 while a full disk or a failed write holds the searches");
    g_string_append_printf(out, "fthpo_held %d\n", json_string(machine, "held", NULL) != NULL);
    add_gauges(out, machine_gauges, G_N_ELEMENTS(machine_gauges), machines, NULL, NULL);
    add_gauges(out, gpu_gauges, G_N_ELEMENTS(gpu_gauges), json_get(machine, "gpus"), "gpu", "uuid");
    add_gauges(out, search_gauges, G_N_ELEMENTS(search_gauges), searches, "search", "name");
    add_states(out, searches);
    respond_text(exchange, 200, "text/plain; version=0.0.4; charset=utf-8", out, NULL);
    return true;
}
