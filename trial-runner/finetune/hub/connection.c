#include "trial-runner/finetune/hub/connection.h"

#include <curl/curl.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "common/files.h"

enum { MAX_REDIRECTS = 10, REPORT_INTERVAL_US = 200 * 1000, BUFFER_BYTES = 512 * 1024 };

struct HubConnection {
    const HubEnvironment *environment;
    const HubRequest *request;
    CURL *curl; /* made on first use, so that a cached model never starts TLS */
    gint64 reported_us;
    char cause[CURL_ERROR_SIZE];
};

typedef struct {
    HubConnection *connection;
    const char *path;
    HubReply *reply;
    int fd; /* negative for HEAD */
    int64_t start_bytes;
    int write_errno;
    bool linked; /* the reply describes the file that it redirects to */
} Transfer;

HubConnection *hub_connection_new(const HubEnvironment *environment, const HubRequest *request) {
    HubConnection *connection = g_new(HubConnection, 1);
    *connection = (HubConnection){environment, request};
    return connection;
}

void hub_connection_free(HubConnection *connection) {
    curl_easy_cleanup(connection->curl);
    g_free(connection);
}

void hub_report(HubConnection *connection, const char *path, int64_t done_bytes,
                int64_t total_bytes) {
    const HubRequest *request = connection->request;
    gint64 now_us = g_get_monotonic_time();
    if (!request->progress || now_us - connection->reported_us < REPORT_INTERVAL_US)
        return;
    connection->reported_us = now_us;
    request->progress(strrchr(path, '/') + 1, done_bytes, total_bytes, request->context);
}

bool hub_unreachable(const HubConnection *connection, const char *cause, Error *error) {
    const char *fix = connection->environment->offline
                          ? "unset it"
                          : "check the network, https_proxy and HF_ENDPOINT, and try again";
    error_in_field(error, "model",
                   "can't reach the Hugging Face Hub to download %s (%s); %s, or name a folder "
                   "that holds the model",
                   connection->request->model, cause, fix);
    error->kind = ERROR_UNAVAILABLE;
    return false;
}

static void copy_etag(HubReply *reply, const char *value) {
    value += g_str_has_prefix(value, "W/") ? 2 : 0;
    value += *value == '"';
    g_strlcpy(reply->etag, value, MIN(strcspn(value, "\"") + 1, sizeof reply->etag));
}

static void note_header(Transfer *transfer, const char *name, const char *value) {
    HubReply *reply = transfer->reply;
    bool is_file = reply->status == 200 && !transfer->linked;
    transfer->linked |= g_str_equal(name, "x-linked-etag");
    if (g_str_equal(name, "x-repo-commit"))
        g_strlcpy(reply->commit, value, sizeof reply->commit);
    else if (g_str_equal(name, "x-error-code"))
        g_strlcpy(reply->error_code, value, sizeof reply->error_code);
    else if (g_str_equal(name, "x-linked-etag") || (is_file && g_str_equal(name, "etag")))
        copy_etag(reply, value);
    else if (g_str_equal(name, "x-linked-size") || (is_file && g_str_equal(name, "content-length")))
        reply->size_bytes = g_ascii_strtoll(value, NULL, 10);
}

static size_t on_header(char *data, size_t size, size_t count, void *context) {
    Transfer *transfer = context;
    g_autofree char *line = g_strndup(data, size * count);
    char *colon = strchr(line, ':');
    curl_easy_getinfo(transfer->connection->curl, CURLINFO_RESPONSE_CODE, &transfer->reply->status);
    if (colon) {
        g_autofree char *name = g_ascii_strdown(line, colon - line);
        note_header(transfer, name, g_strstrip(colon + 1));
    }
    return size * count;
}

static bool store(Transfer *transfer, const char *data, size_t size) {
    if (transfer->reply->status == 200 && transfer->start_bytes > 0) {
        transfer->start_bytes = 0;
        if (ftruncate(transfer->fd, 0) != 0 || lseek(transfer->fd, 0, SEEK_SET) != 0)
            return false;
    }
    return write_all(transfer->fd, data, size);
}

static bool has_content(const HubReply *reply) {
    return reply->status == 200 || reply->status == 206;
}

static size_t on_body(char *data, size_t size, size_t count, void *context) {
    Transfer *transfer = context;
    if (has_content(transfer->reply) && !store(transfer, data, size * count))
        transfer->write_errno = errno;
    return transfer->write_errno ? 0 : size * count;
}

static int on_progress(void *context, curl_off_t total, curl_off_t done,
                       G_GNUC_UNUSED curl_off_t upload_total, G_GNUC_UNUSED curl_off_t uploaded) {
    const Transfer *transfer = context;
    if (done > 0 && has_content(transfer->reply))
        hub_report(transfer->connection, transfer->path, transfer->start_bytes + done,
                   total > 0 ? transfer->start_bytes + total : 0);
    return 0;
}

static CURL *open_curl(HubConnection *connection) {
    const HubEnvironment *environment = connection->environment;
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "fthpo/" FTHPO_VERSION);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, connection->cause);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)BUFFER_BYTES);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, environment->answer_timeout_s);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, environment->stall_timeout_s);
    if (environment->ca_bundle)
        curl_easy_setopt(curl, CURLOPT_CAINFO, environment->ca_bundle);
    return curl;
}

/* "scheme://host:port" as libcurl reads it; NULL unless the URL is an http or https one. */
static char *origin_of(const char *url) {
    CURLU *parsed = curl_url();
    char *scheme = NULL, *host = NULL, *port = NULL, *origin = NULL;
    if (curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK &&
        curl_url_get(parsed, CURLUPART_SCHEME, &scheme, 0) == CURLUE_OK &&
        curl_url_get(parsed, CURLUPART_HOST, &host, 0) == CURLUE_OK &&
        curl_url_get(parsed, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT) == CURLUE_OK &&
        (g_str_equal(scheme, "http") || g_str_equal(scheme, "https")))
        origin = g_strdup_printf("%s://%s:%s", scheme, host, port);
    curl_free(scheme);
    curl_free(host);
    curl_free(port);
    curl_url_cleanup(parsed);
    return origin;
}

static bool send_once(Transfer *transfer, const char *url, Error *error) {
    HubConnection *connection = transfer->connection;
    g_autofree char *origin = origin_of(url);
    g_autofree char *hub = origin_of(connection->environment->endpoint);
    if (!origin || !hub)
        return hub_unreachable(connection, "an address doesn't start with https:// or http://",
                               error);
    curl_easy_setopt(connection->curl, CURLOPT_URL, url);
    curl_easy_setopt(connection->curl, CURLOPT_XOAUTH2_BEARER,
                     g_str_equal(origin, hub) ? connection->environment->token : NULL);
    CURLcode code = curl_easy_perform(connection->curl);
    errno = transfer->write_errno;
    if (transfer->write_errno)
        return error_from_errno(error, "can't write to %s", connection->environment->cache);
    return code == CURLE_OK ||
           hub_unreachable(connection,
                           connection->cause[0] ? connection->cause : curl_easy_strerror(code),
                           error);
}

static bool follow(Transfer *transfer, Error *error) {
    HubConnection *connection = transfer->connection;
    g_autofree char *url = g_strconcat(connection->environment->endpoint, transfer->path, NULL);
    for (int hop = 0; hop < MAX_REDIRECTS; hop++) {
        const char *next = NULL;
        if (!send_once(transfer, url, error))
            return false;
        curl_easy_getinfo(connection->curl, CURLINFO_REDIRECT_URL, &next);
        if (!next || (transfer->fd < 0 && transfer->linked))
            return true;
        g_free(url);
        url = g_strdup(next);
    }
    return hub_unreachable(connection, "it redirects in a circle", error);
}

static void aim(CURL *curl, Transfer *transfer) {
    long timeout_s = transfer->connection->environment->answer_timeout_s;
    g_autofree char *range = g_strdup_printf("%" PRId64 "-", transfer->start_bytes);
    curl_easy_setopt(curl, transfer->fd < 0 ? CURLOPT_NOBODY : CURLOPT_HTTPGET, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, transfer->fd < 0 ? timeout_s : 0L);
    curl_easy_setopt(curl, CURLOPT_RANGE, transfer->start_bytes > 0 ? range : NULL);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
}

static bool perform(Transfer *transfer, Error *error) {
    HubConnection *connection = transfer->connection;
    *transfer->reply = (HubReply){0};
    if (connection->environment->offline)
        return hub_unreachable(connection, "HF_HUB_OFFLINE is set", error);
    if (!connection->curl)
        connection->curl = open_curl(connection);
    aim(connection->curl, transfer);
    if (!follow(transfer, error))
        return false;
    long status = transfer->reply->status;
    g_autofree char *cause = g_strdup_printf("it answered %ld", status);
    return (status < 500 && status != 429) || hub_unreachable(connection, cause, error);
}

bool hub_head(HubConnection *connection, const char *path, HubReply *reply, Error *error) {
    return perform(&(Transfer){connection, path, reply, .fd = -1}, error);
}

bool hub_get(HubConnection *connection, const char *path, int fd, HubReply *reply, Error *error) {
    return perform(&(Transfer){connection, path, reply, fd, lseek(fd, 0, SEEK_END)}, error);
}
