#include "tests/tokenizers/mock_hub.h"

#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "common/files.h"
#include "tests/support/support.h"

typedef struct {
    FILE *client;
    char method[8], path[256], token[64];
    size_t from;
    const char *file, *content;
} Exchange;

static bool is_weights(const char *file) {
    return g_str_has_suffix(file, ".safetensors") || g_str_has_suffix(file, ".bin");
}

static char *etag_of(const char *file, const char *content) {
    if (is_weights(file))
        return g_compute_checksum_for_string(G_CHECKSUM_SHA256, content, -1);
    g_autoptr(GString) object = g_string_new(NULL);
    g_string_printf(object, "blob %zu%c%s", strlen(content), '\0', content);
    return g_compute_checksum_for_data(G_CHECKSUM_SHA1, (guchar *)object->str, object->len);
}

static void read_request(MockHub *hub, Exchange *exchange) {
    char line[512];
    for (int i = 0; fgets(line, sizeof line, exchange->client) && line[0] != '\r'; i++) {
        if (i == 0)
            sscanf(line, "%7s %255s", exchange->method, exchange->path);
        sscanf(line, "Authorization: Bearer %63s", exchange->token);
        sscanf(line, "Range: bytes=%zu", &exchange->from);
    }
    g_string_append_printf(hub->log, "%s %s", exchange->method, exchange->path);
    if (*exchange->token)
        g_string_append_printf(hub->log, " token=%s", exchange->token);
    g_string_append_printf(hub->log, exchange->from ? " from=%zu\n" : "\n", exchange->from);
}

static void send_head(const Exchange *exchange, int status, size_t size, const char *headers) {
    dprintf(fileno(exchange->client),
            "HTTP/1.1 %d X\r\nConnection: close\r\nContent-Length: %zu\r\n%s\r\n", status, size,
            headers);
}

static void send_body(MockHub *hub, const Exchange *exchange, size_t from) {
    g_autofree char *content = g_strdup(exchange->content);
    size_t end = strlen(content);
    if (is_weights(exchange->file)) {
        end = MIN(end, hub->cut_at_bytes ? hub->cut_at_bytes : end);
        end = MIN(end, hub->reply_bytes ? from + hub->reply_bytes : end);
        content[end - 1] ^= hub->corrupt_replies-- > 0 ? 1 : 0;
    }
    write_all(fileno(exchange->client), content + from, end - from);
}

static void send_file(MockHub *hub, const Exchange *exchange) {
    g_autofree char *etag = etag_of(exchange->file, exchange->content);
    g_autoptr(GString) headers = g_string_new("X-Repo-Commit: " MOCK_COMMIT "\r\n");
    size_t size = strlen(exchange->content), from = hub->ignores_ranges ? 0 : exchange->from;
    if (hub->file_server && is_weights(exchange->file)) {
        g_string_append_printf(headers, "X-Linked-ETag: \"%s\"\r\nX-Linked-Size: %zu\r\n", etag,
                               size);
        g_string_append_printf(headers, "Location: %s%s\r\n", hub->file_server->url,
                               exchange->path);
        send_head(exchange, 302, 0, headers->str);
        return;
    }
    g_string_append_printf(headers, "ETag: W/\"%s\"\r\n", hub->etag ? hub->etag : etag);
    send_head(exchange, from == size ? 416 : from ? 206 : 200, size - from, headers->str);
    if (g_str_equal(exchange->method, "GET"))
        send_body(hub, exchange, from);
}

static void answer(MockHub *hub, Exchange *exchange) {
    char header[512];
    exchange->file = strrchr(exchange->path, '/') + 1;
    exchange->content = g_hash_table_lookup(hub->files, exchange->file);
    if (hub->refusal) {
        snprintf(header, sizeof header, "X-Error-Code: %s\r\n",
                 hub->error_code ? hub->error_code : "");
        send_head(exchange, hub->refusal, 0, header);
    } else if (g_str_has_prefix(exchange->path, "/old-name/")) {
        snprintf(header, sizeof header, "Location: /owner/model%s\r\n",
                 strchr(exchange->path + 1, '/'));
        send_head(exchange, 307, 0, header);
    } else if (!g_str_has_prefix(exchange->path, "/owner/model/")) {
        send_head(exchange, 401, 0, "X-Error-Code: RepoNotFound\r\n");
    } else if (!exchange->content) {
        send_head(exchange, 404, 0, "X-Error-Code: EntryNotFound\r\n");
    } else {
        send_file(hub, exchange);
    }
}

static void *serve(void *context) {
    MockHub *hub = context;
    for (int fd = 0; (fd = accept4(hub->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        Exchange exchange = {fdopen(fd, "r"), .path = "/"};
        g_mutex_lock(&hub->mutex);
        read_request(hub, &exchange);
        answer(hub, &exchange);
        g_mutex_unlock(&hub->mutex);
        fclose(exchange.client);
    }
    return NULL;
}

static void stop(void *context) {
    MockHub *hub = context;
    shutdown(hub->listener, SHUT_RDWR);
    g_thread_join(hub->thread);
    close(hub->listener);
    g_hash_table_unref(hub->files);
    g_string_free(hub->log, true);
    g_free(hub);
}

MockHub *mock_hub_start(void) {
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    MockHub *hub = g_new0(MockHub, 1);
    signal(SIGPIPE, SIG_IGN);
    hub->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert(bind(hub->listener, &address, size) == 0 && listen(hub->listener, 16) == 0 &&
              getsockname(hub->listener, &address, &size) == 0);
    hub->url = test_format("http://127.0.0.1:%d", ntohs(address.sin_port));
    hub->files = g_hash_table_new(g_str_hash, g_str_equal);
    hub->log = g_string_new(NULL);
    hub->thread = g_thread_new("hub", serve, hub);
    return test_keep(hub, stop);
}

void mock_hub_put(MockHub *hub, const char *file, const char *content) {
    g_hash_table_insert(hub->files, (char *)file, (char *)content);
}

const char *mock_hub_requests(MockHub *hub) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&hub->mutex);
    const char *requests = test_format("%s", hub->log->str);
    g_string_truncate(hub->log, 0);
    return requests;
}

const char *mock_hub_etag(const MockHub *hub, const char *file) {
    return test_keep(etag_of(file, g_hash_table_lookup(hub->files, file)), g_free);
}
