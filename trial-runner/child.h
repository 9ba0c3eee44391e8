/* Starts a trial's command: in its workdir, on its cores, in a process group of its own, with no
 * input, and with every signal as a fresh shell would leave it. */
#pragma once

#include <sys/types.h>

#include "trial-runner/job.h"

enum { STREAM_OUT, STREAM_ERR, STREAM_COUNT };

/* Returns the pid and fills `pipes` with non-blocking ends of its output; or -1. */
pid_t child_start(const Job *job, char **environment, int pipes[STREAM_COUNT], Error *error);
