/* The daemon of this FTHPO_HOME: whether there is one, and starting one. */
#pragma once

#include <sys/types.h>

#include "common/error.h"

/* Whether a daemon holds the home's lock. */
bool local_daemon_lives(void);
/* Whether the last daemon was told to stop, and did not just die. */
bool local_daemon_was_stopped(void);
/* Where it listens, and its token; false while there is no daemon, or it doesn't listen yet. The
 * address of a daemon that has died is never given, since anyone may listen there now. */
bool local_daemon_address(char **url, char **token);

typedef struct {
    pid_t pid;        /* 0 while none of ours is running */
    off_t log_offset; /* where its output starts */
} DaemonStart;

/* Starts one if none lives and `start` has none on its way. Call it until a daemon answers; it
 * fails, with the daemon's own words, once one has exited for any reason but losing a race. */
bool local_daemon_ensure(DaemonStart *start, Error *error);
/* Ends ours if another has won, lest it take over when the winner stops. */
void local_daemon_settle(DaemonStart *start, pid_t winner);
