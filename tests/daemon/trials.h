/* Small shell trials that the daemon's tests steer through files in the scratch folder. */
#pragma once

#include "tests/support/service.h"

/* Submits a search over `n`, from 1 to `count` in order, whose trial is this sh script with $n set.
 * `more` is further lines of the spec, or "". */
void submit_script(const char *name, int count, const char *more, const char *script);
/* Script text that waits until the test has made the file. */
#define AWAIT(file) "while [ ! -e " file " ]; do sleep 0.02; done\n"
int count_in_search(const char *name, const char *state);
/* How many live processes have this text in their environment's FTHPO_TRIAL_DIR. */
int trial_processes(const char *folder);
