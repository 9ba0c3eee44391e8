#include "tests/support/service.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/http_client.h"

static const char *home_file(const char *name) {
    return test_format("%s/%s", g_getenv("FTHPO_HOME"), name);
}

static bool is_listening(int pid, const char *url_path) {
    if (waitpid(pid, NULL, WNOHANG) != 0)
        ck_abort_msg("the daemon exited: %s", read_text(scratch_path("daemon.out")));
    return exists(url_path);
}

int daemon_start(const char *arguments) {
    const char *url_path = home_file("url");
    const char *argv[] = {"/bin/sh", "-c",
                          test_format("exec fthpo serve %s %s >>%s 2>&1",
                                      strstr(arguments, "--listen") ? "" : "--listen 127.0.0.1:0",
                                      arguments, scratch_path("daemon.out")),
                          NULL};
    GPid pid = 0;
    unlink(url_path);
    ck_assert(g_spawn_async(NULL, (char **)argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &pid,
                            NULL));
    wait_until(is_listening(pid, url_path));
    return pid;
}

int daemon_stop(int pid, int signal) {
    ck_assert_int_eq(kill(pid, signal), 0);
    return exit_status_of(pid);
}

Reply api_as(const char *token, const char *method, const char *path, const char *body) {
    g_autoptr(HttpClient) client = http_client_new(read_text(home_file("url")), token);
    GString *text = g_string_new(NULL);
    Error error;
    long status = http_send(client, method, test_format("/api/v1%s", path), body, text, &error);
    assert_ok(status, error);
    Json *json =
        test_keep(json_parse(text->str, (gssize)text->len, &error), (GDestroyNotify)cJSON_Delete);
    return (Reply){status, kept_text(text), json};
}

Reply api(const char *method, const char *path, const char *body) {
    return api_as(read_text(home_file("token")), method, path, body);
}

static Json *succeed(const char *method, const char *path, const char *body) {
    Reply reply = api(method, path, body);
    ck_assert_msg(reply.status < 300, "%s %s gave %ld: %.2000s", method, path, reply.status,
                  reply.text);
    return reply.json;
}

Json *api_get(const char *path_format, ...) {
    va_list arguments;
    va_start(arguments, path_format);
    g_autofree char *path = g_strdup_vprintf(path_format, arguments);
    va_end(arguments);
    return succeed("GET", path, NULL);
}

Json *api_post(const char *path, const char *body) {
    return succeed("POST", path, body);
}

Json *submit(const char *spec) {
    g_autoptr(Json) wrapper = json_object();
    g_auto(GStrv) names = g_listenv();
    json_set_string(wrapper, "spec_text", spec);
    Json *defaults = json_add(wrapper, "defaults", json_object());
    json_set_string(defaults, "workdir", scratch_path("."));
    Json *env = json_add(defaults, "env", json_object());
    for (char **name = names; *name; name++)
        json_set_string(env, *name, g_getenv(*name));
    return api_post("/searches", json_text(wrapper));
}

static bool is_over(const Json *search) {
    return !cJSON_IsNull(json_get(search, "ended_at")) && count_of(search, "running") == 0;
}

Json *search_ended(const char *name) {
    Json *search = NULL;
    wait_until(is_over(search = api_get("/searches/%s?state=running&wait=1000", name)));
    return search;
}

Json *trial_of(const char *search, int number) {
    return api_get("/searches/%s/trials/%d", search, number);
}

int count_of(const Json *search, const char *state) {
    return (int)json_int(json_get(search, "counts"), state, 0);
}

Json *at(const Json *value, const char *path) {
    g_auto(GStrv) steps = g_strsplit(path, ".", -1);
    for (char **step = steps; *step && value; step++)
        value = cJSON_IsArray(value) ? cJSON_GetArrayItem(value, (int)strtol(*step, NULL, 10))
                                     : json_get(value, *step);
    return (Json *)value;
}

const char *text_at(const Json *value, const char *path) {
    if (!cJSON_IsString(at(value, path)))
        ck_abort_msg("no text at %s in %.3000s", path, json_print(value));
    return cJSON_GetStringValue(at(value, path));
}

double number_at(const Json *value, const char *path) {
    if (!cJSON_IsNumber(at(value, path)))
        ck_abort_msg("no number at %s in %.3000s", path, json_print(value));
    return cJSON_GetNumberValue(at(value, path));
}
