/* A trial's model/, checkpoint/ and output/, as far as they are the runner's business. */
#pragma once

#include "trial-runner/job.h"

/* Deletes what an earlier attempt left, unless this one resumes it. */
bool model_folder_reset(const Job *job, Error *error);
/* For weights that no longer belong to the trial's score. */
bool model_folder_discard(const Job *job, Error *error);
/* For once the tree is gone. Undoes saves that were cut short, and syncs model/, which a plain
 * command may have written with no care for that. */
bool model_folder_settle(const Job *job, Error *error);
