/* The daemon's listening socket. */
#pragma once

#include "common/error.h"

typedef struct {
    int socket;
    bool loopback;
    char authority[320]; /* HOST:PORT as a client would write it; this machine's name for 0.0.0.0 */
} Listener;

/* `address` is HOST:PORT. NULL means 127.0.0.1:7878, or any free port there if that one is busy. */
bool listener_open(const char *address, Listener *listener, Error *error);
/* Where clients find the daemon. `advertised` is NULL, or a HOST or HOST:PORT to name in its place,
 * with or without a scheme. `pin` is NULL for plain HTTP. */
char *listener_url(const Listener *listener, const char *advertised, const char *pin);
