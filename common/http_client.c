#include "common/http_client.h"

#include <curl/curl.h>
#include <string.h>

enum { CONNECT_TIMEOUT_MS = 10000 };

struct HttpClient {
    CURL *curl;
    struct curl_slist *headers;
    char *url;
    char cause[CURL_ERROR_SIZE];
};

static size_t collect(char *data, size_t size, size_t count, void *reply) {
    g_string_append_len(reply, data, (gssize)(size * count));
    return size * count;
}

HttpClient *http_client_new(const char *url, const char *token) {
    HttpClient *client = g_new0(HttpClient, 1);
    g_autofree char *authorization = g_strconcat("Authorization: Bearer ", token, NULL);
    const char *pin = strchr(url, '#');
    size_t length = pin ? (size_t)(pin - url) : strlen(url);
    client->url = g_strndup(url, length - (length > 0 && url[length - 1] == '/'));
    client->headers = curl_slist_append(NULL, authorization);
    client->headers = curl_slist_append(client->headers, "Content-Type: application/json");
    client->headers = curl_slist_append(client->headers, "Expect:");
    CURL *curl = client->curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, client->headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, client->cause);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    /* A proxy from the environment would see the token, and can't reach our loopback. */
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    if (pin) {
        curl_easy_setopt(curl, CURLOPT_PINNEDPUBLICKEY, pin + 1);
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
    }
    return client;
}

void http_client_free(HttpClient *client) {
    if (!client)
        return;
    curl_easy_cleanup(client->curl);
    curl_slist_free_all(client->headers);
    g_free(client->url);
    g_free(client);
}

void http_client_set_timeout(HttpClient *client, long timeout_ms) {
    curl_easy_setopt(client->curl, CURLOPT_TIMEOUT_MS, timeout_ms);
}

long http_send(HttpClient *client, const char *method, const char *path, const char *body,
               GString *reply, Error *error) {
    g_autofree char *url = g_strconcat(client->url, path, NULL);
    curl_easy_setopt(client->curl, CURLOPT_URL, url);
    curl_easy_setopt(client->curl, CURLOPT_WRITEDATA, reply);
    if (g_str_equal(method, "GET"))
        curl_easy_setopt(client->curl, CURLOPT_HTTPGET, 1L);
    else
        curl_easy_setopt(client->curl, CURLOPT_POSTFIELDS, body ? body : "");
    curl_easy_setopt(client->curl, CURLOPT_CUSTOMREQUEST, method);
    client->cause[0] = '\0';
    CURLcode code = curl_easy_perform(client->curl);
    long status = 0;
    if (code == CURLE_OK)
        curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &status);
    else
        error_set(error, ERROR_UNAVAILABLE, "no answer from the daemon at %s: %s", client->url,
                  client->cause[0] ? client->cause : curl_easy_strerror(code));
    return status;
}

static ErrorKind kind_of(long status) {
    switch (status) {
    case 400:
    case 413:
        return ERROR_INPUT;
    case 404:
        return ERROR_NOT_FOUND;
    case 409:
        return ERROR_CONFLICT;
    case 503:
        return ERROR_UNAVAILABLE;
    default:
        return ERROR_SYSTEM;
    }
}

bool http_reply_error(long status, const GString *reply, Error *error) {
    g_autoptr(Json) body = json_parse(reply->str, (gssize)reply->len, error);
    const Json *given = json_get(body, "error");
    const char *message = json_string(given, "message", NULL);
    if (!message)
        return error_set(error, ERROR_SYSTEM, "the server answered %ld; is it an fthpo daemon?",
                         status);
    error_in_field(error, json_string(given, "field", ""), "%s", message);
    error->kind = kind_of(status);
    return false;
}

Json *http_call(HttpClient *client, const char *method, const char *path, const Json *body,
                Error *error) {
    g_autofree char *text = body ? json_print(body) : NULL;
    g_autoptr(GString) reply = g_string_new(NULL);
    long status = http_send(client, method, path, text, reply, error);
    if (status == 0)
        return NULL;
    if (status >= 400) {
        http_reply_error(status, reply, error);
        return NULL;
    }
    Json *value = reply->len ? json_parse(reply->str, (gssize)reply->len, error) : json_object();
    if (!value)
        error_prefix(error, "the reply from %s", client->url);
    return value;
}
