#include "tests/runner/mock_daemon.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <microhttpd.h>
#include <pthread.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/text.h"

enum { MAX_RULES = 8, MARK_BYTES = 8 };

typedef struct {
    double epoch;
    unsigned status;
    const char *reply;
    int times;
} Rule;

struct MockDaemon {
    struct MHD_Daemon *server;
    int lock_fd;
    pthread_mutex_t mutex;
    Json *calls; /* an array of bodies under each call's name */
    Rule rules[MAX_RULES];
    int rule_count;
};

static Rule record(MockDaemon *mock, const char *call, const GString *text) {
    Error error;
    Json *calls = json_get(mock->calls, call);
    const Json *body = json_push(calls ? calls : json_add(mock->calls, call, json_array()),
                                 json_parse(text->str, (gssize)text->len, &error));
    for (Rule *rule = mock->rules; rule < mock->rules + mock->rule_count; rule++)
        if (g_str_equal(call, "reports") && rule->epoch == json_number(body, "epoch", -1) &&
            rule->times-- > 0)
            return *rule;
    return (Rule){.status = MHD_HTTP_OK, .reply = "{\"action\": \"continue\"}"};
}

static enum MHD_Result respond(struct MHD_Connection *connection, Rule rule) {
    const char *given = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Authorization");
    bool allowed = g_strcmp0(given, "Bearer " MOCK_TOKEN) == 0;
    struct MHD_Response *response = MHD_create_response_from_buffer(
        strlen(rule.reply), (void *)rule.reply, MHD_RESPMEM_MUST_COPY);
    enum MHD_Result result =
        MHD_queue_response(connection, allowed ? rule.status : MHD_HTTP_UNAUTHORIZED, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *url,
                                  G_GNUC_UNUSED const char *method,
                                  G_GNUC_UNUSED const char *version, const char *data, size_t *size,
                                  void **request) {
    MockDaemon *mock = context;
    if (!*request || *size > 0) {
        *request = g_string_append_len(*request ? *request : g_string_new(NULL), data ? data : "",
                                       (gssize)*size);
        *size = 0;
        return MHD_YES;
    }
    g_autoptr(GString) text = g_steal_pointer(request);
    pthread_mutex_lock(&mock->mutex);
    Rule rule = record(mock, strrchr(url, '/') + 1, text);
    pthread_mutex_unlock(&mock->mutex);
    return respond(connection, rule);
}

static void mock_free(void *data) {
    MockDaemon *mock = data;
    mock_stop(mock);
    cJSON_Delete(mock->calls);
    g_free(mock);
}

MockDaemon *mock_start(void) {
    MockDaemon *mock = test_keep(g_new0(MockDaemon, 1), mock_free);
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    pthread_mutex_init(&mock->mutex, NULL);
    mock->calls = json_object();
    mock->server = MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD, 0, NULL, NULL, on_request, mock,
                                    MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_END);
    ck_assert_ptr_nonnull(mock->server);
    int port = MHD_get_daemon_info(mock->server, MHD_DAEMON_INFO_BIND_PORT)->port;
    write_text("url", test_format("http://127.0.0.1:%d\n", port));
    mock->lock_fd = open("lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    ck_assert_int_eq(flock(mock->lock_fd, LOCK_EX), 0);
    return mock;
}

void mock_release_lock(MockDaemon *mock) {
    if (mock->lock_fd >= 0)
        close(mock->lock_fd);
    mock->lock_fd = -1;
}

void mock_stop(MockDaemon *mock) {
    mock_release_lock(mock);
    g_clear_pointer(&mock->server, MHD_stop_daemon);
}

void mock_answer(MockDaemon *mock, double epoch, unsigned status, const char *reply, int times) {
    pthread_mutex_lock(&mock->mutex);
    ck_assert_int_lt(mock->rule_count, MAX_RULES);
    mock->rules[mock->rule_count++] = (Rule){epoch, status, reply, times};
    pthread_mutex_unlock(&mock->mutex);
}

const Json *mock_calls(MockDaemon *mock, const char *call) {
    pthread_mutex_lock(&mock->mutex);
    const Json *calls = json_get(mock->calls, call);
    Json *copy = calls ? json_copy(calls) : json_array();
    pthread_mutex_unlock(&mock->mutex);
    return test_keep(copy, (GDestroyNotify)cJSON_Delete);
}

const Json *mock_failure(MockDaemon *mock) {
    const Json *finishes = mock_calls(mock, "finish");
    ck_assert_int_eq(cJSON_GetArraySize(finishes), 1);
    return json_get(json_first(finishes), "failure");
}

const char *mock_curve(MockDaemon *mock, const char *metric) {
    GString *curve = g_string_new(NULL);
    char epoch[NUMBER_TEXT_SIZE], text[NUMBER_TEXT_SIZE];
    double value = 0;
    JSON_EACH (report, mock_calls(mock, "reports"))
        if (json_bool(report, "ranked", true) &&
            json_as_number(json_get(json_get(report, "metrics"), metric), &value))
            g_string_append_printf(curve, "%s%s=%s", curve->len ? " " : "",
                                   number_text(json_number(report, "epoch", -1), epoch),
                                   number_text(value, text));
    return kept_text(curve);
}

void write_job(const char *command, const char *overrides) {
    Json *job = parse_json("{\"path\": \"/api/v1/searches/s/trials/1\", \"attempt\": 1, "
                           "\"token\": \"" MOCK_TOKEN "\", \"argv\": [\"/bin/sh\", \"-c\"], "
                           "\"objective\": {\"metric\": \"loss\", \"direction\": \"minimize\"}, "
                           "\"env\": {\"CUDA_VISIBLE_DEVICES\": \"\"}}");
    json_push(json_get(job, "argv"), cJSON_CreateString(command));
    json_set_string(job, "mark", test_keep(text_random_hex(MARK_BYTES), g_free));
    json_set_string(job, "url_file", scratch_path("url"));
    json_set_string(job, "workdir", scratch_path(""));
    json_set_string(job, "dir", scratch_path("trial"));
    json_set_string(json_get(job, "env"), "FTHPO_TRIAL_DIR", scratch_path("trial"));
    Json *given = parse_json(overrides ? overrides : "{}");
    g_autoptr(Json) variables = json_take(given, "env");
    json_merge(json_get(job, "env"), variables);
    json_merge(job, given);
    g_mkdir_with_parents("trial", 0700);
    write_text("trial/job.json", json_text(job));
}

void run_job(const char *command, const char *overrides) {
    write_job(command, overrides);
    run_ok("fthpo-runner run trial/job.json");
}
