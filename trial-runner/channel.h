/* The socket on which a trial's processes send JSON lines (docs/protocols.md). It lets in the
 * runner's own user alone. */
#pragma once

#include <poll.h>

#include "common/json.h"

/* May keep parts of `message`. Returns the answer to send, or NULL for none. */
typedef Json *MessageHandler(void *context, Json *message);

typedef struct {
    int fd;
    char *name; /* for FTHPO_SOCKET */
    GPtrArray *peers;
    bool ever_connected;
    MessageHandler *handle;
    void *context;
} Channel;

/* Set `handle` and `context` first. Close it even where this fails. */
bool channel_open(Channel *channel, Error *error);
void channel_close(Channel *channel);

/* Appends a struct pollfd for each descriptor to wait on. */
void channel_watch(const Channel *channel, GArray *watched);
/* Handles whatever has arrived, without waiting, and says whether anything had. */
bool channel_serve(Channel *channel);
