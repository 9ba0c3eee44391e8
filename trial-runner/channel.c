#include "trial-runner/channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/text.h"

enum { NAME_RANDOM_BYTES = 12, READ_BYTES = 16 << 10, MESSAGE_LIMIT_BYTES = 4 << 20 };

typedef struct {
    int fd;
    GString *unread;
} Peer;

static void peer_free(void *data) {
    Peer *peer = data;
    close(peer->fd);
    g_string_free(peer->unread, true);
    g_free(peer);
}

/* The abstract namespace has no limit of a folder's making on the path, and leaves no file. */
bool channel_open(Channel *channel, Error *error) {
    g_autofree char *random = text_random_hex(NAME_RANDOM_BYTES);
    channel->name = g_strconcat("@fthpo-", random, NULL);
    channel->peers = g_ptr_array_new_with_free_func(peer_free);
    channel->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path + 1, channel->name + 1, sizeof address.sun_path - 1);
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(channel->name));
    return (channel->fd >= 0 && bind(channel->fd, (struct sockaddr *)&address, size) == 0 &&
            listen(channel->fd, SOMAXCONN) == 0) ||
           error_from_errno(error, "can't open the trial's socket");
}

void channel_close(Channel *channel) {
    if (channel->fd >= 0)
        close(channel->fd);
    g_ptr_array_unref(channel->peers);
    g_free(channel->name);
}

void channel_watch(const Channel *channel, GArray *watched) {
    for (guint i = 0; i <= channel->peers->len; i++) {
        const Peer *peer = i < channel->peers->len ? channel->peers->pdata[i] : NULL;
        struct pollfd entry = {peer ? peer->fd : channel->fd, POLLIN};
        g_array_append_val(watched, entry);
    }
}

static bool is_own_user(int fd) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

static void admit(Channel *channel, int fd) {
    if (!is_own_user(fd)) {
        close(fd);
        return;
    }
    Peer *peer = g_new(Peer, 1);
    *peer = (Peer){fd, g_string_new(NULL)};
    g_ptr_array_add(channel->peers, peer);
    channel->ever_connected = true;
}

static void handle_line(Channel *channel, const Peer *peer, const char *line, size_t size) {
    Error error;
    g_autoptr(Json) message = json_parse(line, (gssize)size, &error);
    g_autoptr(Json) answer = message ? channel->handle(channel->context, message) : NULL;
    if (!answer)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    json_append(text, answer);
    g_string_append_c(text, '\n');
    send(peer->fd, text->str, text->len, MSG_NOSIGNAL);
}

static void handle_lines(Channel *channel, Peer *peer) {
    const char *line = peer->unread->str, *end = line + peer->unread->len;
    for (const char *newline = NULL; (newline = memchr(line, '\n', (size_t)(end - line)));
         line = newline + 1)
        handle_line(channel, peer, line, (size_t)(newline - line));
    g_string_erase(peer->unread, 0, line - peer->unread->str);
}

/* Returns the bytes read; or -1 once the peer has left, or has broken the limit. */
static ssize_t serve_peer(Channel *channel, Peer *peer) {
    char data[READ_BYTES];
    ssize_t size = read(peer->fd, data, sizeof data);
    if (size <= 0)
        return size < 0 && errno == EAGAIN ? 0 : -1;
    g_string_append_len(peer->unread, data, size);
    handle_lines(channel, peer);
    return peer->unread->len > MESSAGE_LIMIT_BYTES ? -1 : size;
}

bool channel_serve(Channel *channel) {
    for (int fd = -1; (fd = accept4(channel->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;)
        admit(channel, fd);
    bool heard = false;
    for (guint i = 0; i < channel->peers->len;) {
        ssize_t size = serve_peer(channel, channel->peers->pdata[i]);
        heard |= size > 0;
        if (size < 0)
            g_ptr_array_remove_index(channel->peers, i);
        else
            i++;
    }
    return heard;
}
