/* Runners as Slurm jobs, on a file system that the nodes share with the daemon.
 *
 * A job is named after its attempt's mark, so a later daemon finds it with no stored id, and an
 * sbatch whose answer was lost is not sent twice. Only a listing that succeeded, and that began
 * after the job was submitted, says that a job is gone. */
#pragma once

#include <uv.h>

#include "scheduler/edge/launcher.h"

typedef struct Slurm Slurm;

Slurm *slurm_new(uv_loop_t *loop, const RunnerObserver *observer);
/* The jobs go on. Call capture_abort_all, and run the loop to its end, between these two. */
void slurm_halt(Slurm *slurm);
void slurm_free(Slurm *slurm);

/* ACTION_LAUNCH or ACTION_ADOPT. */
void slurm_start(Slurm *slurm, const Action *action);
/* These do nothing for an attempt that isn't watched here. */
void slurm_stop(Slurm *slurm, AttemptId attempt);
void slurm_unwatch(Slurm *slurm, AttemptId attempt);
/* Adds the job's id to the API's trial, and what it waits for. */
void slurm_describe(const Slurm *slurm, AttemptId attempt, Json *trial);
/* Call it a few times a second; it asks the controller far less often, about all jobs at once. */
void slurm_poll(Slurm *slurm);
