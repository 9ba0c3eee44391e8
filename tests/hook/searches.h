/* Running searches over the scripts beside this file, through the real `fthpo`. */
#pragma once

#include "tests/support/service.h"

/* Puts that environment's Python first on the PATH and the scripts in the scratch folder, and
 * cuts them off from the Hub. False after test_skip. */
bool use_python(const char *environment);

/* Runs the spec under the name `s`, and fails the test unless `fthpo run` exits with `status`.
 * Returns what it printed. */
const char *run_spec(const char *spec, int status);
/* The same for a spec file, with more words for `fthpo run`. */
const char *run_spec_file(const char *words, int status);

const Json *search_json(void);
const Json *trial_json(int number);
const char *trial_log(int number);
/* The epochs that a trial reported, such as "1 2 3". */
const char *trial_epochs(int number);
