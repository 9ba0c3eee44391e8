/* The environment that a trial's child starts in. */
#pragma once

#include "trial-runner/job.h"

#define MARK_VARIABLE "FTHPO_MARK"

/* The submitter's variables, then the job's, then the runner's. Free it with g_strfreev. */
char **environment_build(const Job *job, const char *socket_name, Error *error);
