/* The command line that submits a trial to Slurm. */
#pragma once

#include "common/json.h"

/* `request` is the spec's `slurm` block with `cpus` and `gpus`. */
GStrv sbatch_command(const Json *request, const char *name, const char *job_path);
/* Whether sbatch's message says that the controller didn't answer, and not that it refused. */
bool sbatch_may_succeed_later(const char *message);
