/* Runners on this machine. They are forked by `fthpo-runner serve`, and outlive the daemon.
 *
 * A runner holds a lock on its trial's folder for life. The lock says whether it lives and who it
 * is, to this daemon as to a later one, so no stored process id is ever signalled. */
#pragma once

#include <uv.h>

#include "scheduler/edge/launcher.h"

typedef struct Local Local;

Local *local_new(uv_loop_t *loop, const RunnerObserver *observer);
/* The runners go on. */
void local_free(Local *local);

/* ACTION_LAUNCH, ACTION_ADOPT or ACTION_RECOVER. */
void local_start(Local *local, const Action *action);
/* These two do nothing for an attempt that isn't watched here. */
void local_stop(Local *local, AttemptId attempt);
void local_unwatch(Local *local, AttemptId attempt);
/* Looks for runners that are gone; call it a few times a second. */
void local_poll(Local *local);
