/* Runs another program, such as nvidia-smi or squeue, off the loop, and brings back its output. */
#pragma once

#include <uv.h>

#include "common/error.h"

enum { CAPTURE_NOT_STARTED = 127 };

typedef struct {
    int status; /* CAPTURE_NOT_STARTED, or -1 where it ran out of time or got a signal */
    const char *out;
    const char *err; /* or why it couldn't start */
} Captured;

typedef void CaptureDone(void *context, const Captured *result);

/* `env` may be NULL for the daemon's own. `done` is called once, from the loop, and never before
 * this returns. */
void capture(uv_loop_t *loop, const char *const *argv, char **env, uint64_t timeout_ms,
             CaptureDone *done, void *context);
/* Kills every program that is still running; each `done` still follows. */
void capture_abort_all(uv_loop_t *loop);
