#include "trial-runner/daemon_link.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/files.h"

enum { CALL_TIMEOUT_MS = 15000 };

/* A killed daemon leaves its url behind, and a stranger may listen there by now. A pinned key
 * rules that out by itself, which matters on clusters, where locks may not reach other nodes. */
static bool is_abandoned(const char *url_file, const char *url) {
    if (strchr(url, '#'))
        return false;
    g_autofree char *home = g_path_get_dirname(url_file);
    g_autofree char *path = g_build_filename(home, "lock", NULL);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool unheld = flock(fd, LOCK_SH | LOCK_NB) == 0;
    close(fd);
    return unheld;
}

static bool find_daemon(DaemonLink *link, Error *error) {
    g_autofree char *url = file_read(link->job->url_file, NULL, error);
    if (!url || is_abandoned(link->job->url_file, g_strstrip(url)))
        return error_set(error, ERROR_UNAVAILABLE, "no daemon is running");
    if (g_strcmp0(url, link->url) != 0) {
        daemon_link_close(link);
        link->client = http_client_new(url, link->job->token);
        http_client_set_timeout(link->client, CALL_TIMEOUT_MS);
        link->url = g_steal_pointer(&url);
    }
    return true;
}

static CallResult result_of(long status) {
    if (status == 401 || status == 404 || status == 409)
        return CALL_STALE;
    return status == 503 ? CALL_BUSY : CALL_REFUSED;
}

static CallResult call(void *self, const char *name, const Json *body, Json **reply, Error *error) {
    DaemonLink *link = self;
    if (!find_daemon(link, error))
        return CALL_UNREACHABLE;
    g_autofree char *path = g_strjoin("/", link->job->api_path, name, NULL);
    g_autofree char *text = json_print(body);
    g_autoptr(GString) answer = g_string_new(NULL);
    long status = http_send(link->client, "POST", path, text, answer, error);
    if (status == 0)
        return CALL_UNREACHABLE;
    if (status >= 400) {
        http_reply_error(status, answer, error);
        return result_of(status);
    }
    *reply = json_parse(answer->str, (gssize)answer->len, error);
    return CALL_DELIVERED;
}

Receiver daemon_link_receiver(DaemonLink *link) {
    return (Receiver){call, link};
}

void daemon_link_close(DaemonLink *link) {
    g_clear_pointer(&link->client, http_client_free);
    g_clear_pointer(&link->url, g_free);
}
