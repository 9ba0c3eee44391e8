/* The daemon's end of `fthpo-runner serve`, which is started on first use and again if it dies. */
#pragma once

#include <uv.h>

#include "common/error.h"
#include "web/tokens.h"

typedef struct Forker Forker;

/* With the runner's id; or why there is none; or with neither, where the server died unanswered. */
typedef void Forked(void *context, AttemptId attempt, pid_t pid, const char *failure);

Forker *forker_new(uv_loop_t *loop, Forked *forked, void *context);
void forker_free(Forker *forker);
bool forker_fork(Forker *forker, const char *mode, const char *job, AttemptId attempt,
                 Error *error);
