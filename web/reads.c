/* The calls that the database and the trials' folders answer. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "storage/layout.h"
#include "storage/stored.h"
#include "web/watchers.h"

enum {
    USUAL_PAGE = 100,
    LARGEST_PAGE = 10000,
    LONGEST_WAIT_MS = 30000,
    LARGEST_LOG_PIECE = 4 << 20
};

static Json *search_json(const Api *api, const SearchRecord *record, Error *error) {
    const Service *service = &api->setup.service;
    Json *search = view_search(&api->viewer, record, error);
    if (search)
        service->describe_search(service->context, record->name, search);
    return search;
}

static SearchRecord *named_search(const Exchange *exchange, Error *error) {
    return stored_search(exchange->api->setup.store, exchange->search, error);
}

/* Takes the body; false where there is none. */
static bool respond_with(Exchange *exchange, Json *body) {
    if (body)
        respond_json(exchange, 200, body);
    cJSON_Delete(body);
    return body != NULL;
}

Json *list_searches(const Api *api, Error *error) {
    g_autoptr(GPtrArray) records = stored_searches(api->setup.store, error);
    g_autoptr(Json) searches = records ? json_array() : NULL;
    for (guint i = records ? records->len : 0; i-- > 0;) {
        const SearchRecord *record = records->pdata[i];
        if (!record->is_check && cJSON_IsNull(json_push(searches, search_json(api, record, error))))
            return NULL;
    }
    return g_steal_pointer(&searches);
}

bool get_searches(Exchange *exchange, Error *error) {
    g_autoptr(Json) body = json_object();
    return !cJSON_IsNull(json_add(body, "searches", list_searches(exchange->api, error))) &&
           respond_with(exchange, g_steal_pointer(&body));
}

bool respond_search(Exchange *exchange, Error *error) {
    g_autoptr(SearchRecord) record = named_search(exchange, error);
    return record && respond_with(exchange, search_json(exchange->api, record, error));
}

bool get_search(Exchange *exchange, Error *error) {
    const char *name = http_query(exchange->request, "state");
    SearchState state = SEARCH_RUNNING;
    int64_t wait_ms = 0;
    if (!query_number(exchange, "wait", 0, LONGEST_WAIT_MS, &wait_ms, error))
        return false;
    if (name && !search_state_from_name(name, &state))
        return error_in_field(
            error, "state", "state is preparing, running, paused, completed, failed or cancelled");
    if (wait_ms == 0 || !stored_is_in_state(exchange->api->setup.store, exchange->search, state))
        return respond_search(exchange, error);
    watchers_hold(exchange, state, wait_ms);
    return true;
}

/* A parameter with two values, the first being the default. */
static bool query_flag(const Exchange *exchange, const char *name, const char *off, const char *on,
                       bool *flag, Error *error) {
    const char *text = http_query(exchange->request, name);
    *flag = g_strcmp0(text, on) == 0;
    return !text || *flag || g_str_equal(text, off) ||
           error_in_field(error, name, "%s is %s or %s", name, off, on);
}

static bool read_page(const Exchange *exchange, TrialPage *page, Error *error) {
    TrialState state;
    *page = (TrialPage){.limit = USUAL_PAGE, .state = http_query(exchange->request, "state")};
    if (page->state && !trial_state_from_name(page->state, &state))
        return error_in_field(
            error, "state",
            "state is queued, running, paused, completed, pruned, failed or cancelled");
    return query_number(exchange, "limit", 0, INT64_MAX, &page->limit, error) &&
           query_number(exchange, "offset", 0, INT32_MAX, &page->offset, error) &&
           query_flag(exchange, "order", "rank", "number", &page->by_number, error) &&
           query_flag(exchange, "brief", "false", "true", &page->brief, error);
}

bool get_trials(Exchange *exchange, Error *error) {
    g_autoptr(SearchRecord) record = named_search(exchange, error);
    g_autoptr(GString) body = g_string_new(NULL);
    TrialPage page;
    if (!record || !read_page(exchange, &page, error))
        return false;
    page.limit = MIN(page.limit, LARGEST_PAGE);
    if (!view_trials(&exchange->api->viewer, record, &page, body, error))
        return false;
    respond_text(exchange, 200, "application/json", g_string_append_c(g_steal_pointer(&body), '\n'),
                 NULL);
    return true;
}

bool get_trial(Exchange *exchange, Error *error) {
    g_autoptr(SearchRecord) record = named_search(exchange, error);
    if (record && exchange->trial == 0)
        return error_set(error, ERROR_NOT_FOUND, "trials count from 1");
    return record && respond_with(exchange, view_trial(&exchange->api->viewer, record,
                                                       exchange->trial, error));
}

static bool read_log(const char *path, int64_t offset, GString *text, Error *error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status = {0};
    if (fd < 0) /* a trial that has not started, or an external one, has no output */
        return errno == ENOENT || error_from_errno(error, "can't read %s", path);
    fstat(fd, &status);
    offset = CLAMP(offset < 0 ? status.st_size + offset : offset, 0, status.st_size);
    g_string_set_size(text, (size_t)MIN(status.st_size - offset, LARGEST_LOG_PIECE));
    ssize_t size = pread(fd, text->str, text->len, offset);
    if (size < 0)
        error_from_errno(error, "can't read %s", path);
    g_string_set_size(text, (size_t)MAX(size, 0));
    close(fd);
    return size >= 0;
}

bool get_log(Exchange *exchange, Error *error) {
    const ApiSetup *setup = &exchange->api->setup;
    g_autoptr(SearchRecord) search = named_search(exchange, error);
    g_autoptr(TrialRecord) trial =
        search ? stored_trial(setup->store, search->id, exchange->trial, error) : NULL;
    int64_t offset = 0;
    if (!trial || !query_number(exchange, "offset", -INT64_MAX, INT64_MAX, &offset, error))
        return false;
    g_autofree char *folder = trial_folder(setup->home, search->name, trial->number);
    g_autofree char *path = g_build_filename(folder, "log", NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    if (!read_log(path, offset, text, error))
        return false;
    respond_text(exchange, 200, "text/plain; charset=utf-8", g_steal_pointer(&text), NULL);
    return true;
}

bool get_machine(Exchange *exchange, G_GNUC_UNUSED Error *error) {
    const Service *service = &exchange->api->setup.service;
    return respond_with(exchange, service->describe_machine(service->context));
}
