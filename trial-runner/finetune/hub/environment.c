#include "trial-runner/finetune/hub/environment.h"

#include <glib.h>
#include <string.h>

#include "common/paths.h"

enum { ANSWER_TIMEOUT_S = 10, STALL_TIMEOUT_S = 30, LONGEST_TIMEOUT_S = 3600 };

static const char *variable(const char *name, const char *fallback) {
    const char *value = g_getenv(name);
    return value && *value ? value : fallback;
}

static bool is_on(const char *value) {
    g_autofree char *lower = g_ascii_strdown(value, -1);
    return g_strv_contains((const char *[]){"1", "on", "yes", "true", NULL}, lower);
}

static long timeout_s(const char *name, long fallback) {
    gint64 value = g_ascii_strtoll(variable(name, "0"), NULL, 10);
    return value > 0 ? MIN(value, LONGEST_TIMEOUT_S) : fallback;
}

char *hub_absolute_path(const char *path, const char *workdir) {
    g_autofree char *expanded = user_path(path, workdir);
    return g_canonicalize_filename(expanded, NULL);
}

static char *path_variable(const char *name, const char *folder, const char *fallback_name,
                           const char *workdir) {
    g_autofree char *fallback = g_build_filename(folder, fallback_name, NULL);
    return hub_absolute_path(variable(name, fallback), workdir);
}

static char *read_token(const char *home, const char *workdir) {
    g_autofree char *path = path_variable("HF_TOKEN_PATH", home, "token", workdir);
    g_autofree char *token = g_strdup(variable("HF_TOKEN", NULL));
    if (!token && !g_file_get_contents(path, &token, NULL, NULL))
        return NULL;
    /* It goes into a header, where a line break would start another. */
    token[strcspn(g_strstrip(token), "\r\n")] = '\0';
    return *token ? g_steal_pointer(&token) : NULL;
}

HubEnvironment hub_environment_read(const char *workdir) {
    g_autofree char *home =
        path_variable("HF_HOME", variable("XDG_CACHE_HOME", "~/.cache"), "huggingface", workdir);
    const char *endpoint = variable("HF_ENDPOINT", "https://huggingface.co");
    return (HubEnvironment){
        .endpoint = g_strndup(endpoint, strlen(endpoint) - g_str_has_suffix(endpoint, "/")),
        .cache = path_variable("HF_HUB_CACHE", home, "hub", workdir),
        .token = read_token(home, workdir),
        .ca_bundle = g_strdup(variable("SSL_CERT_FILE", variable("REQUESTS_CA_BUNDLE", NULL))),
        .offline = is_on(variable("HF_HUB_OFFLINE", variable("TRANSFORMERS_OFFLINE", "0"))),
        .answer_timeout_s = timeout_s("HF_HUB_ETAG_TIMEOUT", ANSWER_TIMEOUT_S),
        .stall_timeout_s = timeout_s("HF_HUB_DOWNLOAD_TIMEOUT", STALL_TIMEOUT_S)};
}

void hub_environment_clear(HubEnvironment *environment) {
    g_free(environment->endpoint);
    g_free(environment->cache);
    g_free(environment->token);
    g_free(environment->ca_bundle);
}
