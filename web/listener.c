#include "web/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static int listen_on(const struct addrinfo *address) {
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), on = 1;
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    int code = errno;
    if (fd >= 0)
        close(fd);
    errno = code;
    return -1;
}

static void describe(Listener *listener, const char *given_host) {
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getsockname(listener->socket, (struct sockaddr *)&bound, &size);
    getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    listener->loopback = g_str_has_prefix(host, "127.") || g_str_equal(host, "::1");
    const char *name = g_str_equal(host, "0.0.0.0") || g_str_equal(host, "::") ? g_get_host_name()
                       : listener->loopback                                    ? host
                                                                               : given_host;
    g_snprintf(listener->authority, sizeof listener->authority,
               strchr(name, ':') ? "[%s]:%s" : "%s:%s", name, port);
}

static bool open_address(const char *address, Listener *listener, Error *error) {
    const char *colon = strrchr(address, ':');
    if (!colon || colon == address ||
        !g_ascii_string_to_unsigned(colon + 1, 10, 0, 65535, NULL, NULL))
        return error_set(error, ERROR_INPUT,
                         "--listen takes HOST:PORT, such as 127.0.0.1:7878, not '%s'", address);
    bool bracketed = address[0] == '[' && colon[-1] == ']';
    g_autofree char *host =
        g_strndup(address + bracketed, (size_t)(colon - address) - (bracketed ? 2 : 0));
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found = NULL;
    int code = getaddrinfo(host, colon + 1, &hints, &found);
    if (code != 0)
        return error_set(error, ERROR_INPUT, "can't listen on %s: %s", address, gai_strerror(code));
    listener->socket = listen_on(found);
    if (listener->socket >= 0)
        describe(listener, host);
    else
        error_from_errno(error, "can't listen on %s (port 0 takes a free one)", address);
    freeaddrinfo(found);
    return listener->socket >= 0;
}

bool listener_open(const char *address, Listener *listener, Error *error) {
    if (address)
        return open_address(address, listener, error);
    return open_address("127.0.0.1:7878", listener, error) ||
           open_address("127.0.0.1:0", listener, error);
}

char *listener_url(const Listener *listener, const char *advertised, const char *pin) {
    const char *authority = advertised ? advertised : listener->authority;
    const char *after_scheme = strstr(authority, "://");
    authority = after_scheme ? after_scheme + strlen("://") : authority;
    g_autofree char *host = g_strndup(authority, strcspn(authority, "/"));
    bool has_port = strchr(host, ':') && !g_str_has_suffix(host, "]");
    return g_strconcat(pin ? "https://" : "http://", host,
                       has_port ? "" : strrchr(listener->authority, ':'), pin ? "#" : "", pin,
                       NULL);
}
