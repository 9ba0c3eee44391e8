/* Small searches for the tests of the command and the page. */
#pragma once

#include "tests/support/service.h"

/* Writes NAME.yaml, a grid over x = 1, 2, 3 that runs `script` with sh, x in $1, and ranks by
 * `loss`. `more` is further YAML. */
void write_grid(const char *name, const char *script, const char *more);
/* Runs such a grid to its end; the loss is x + 1 in epoch 1, and x in epoch 2. */
void run_grid(const char *name);
/* Writes one whose trials report once, and then run until the file `go` exists. */
void write_held_grid(const char *name);

Json *search_named(const char *name);
const char *state_of(const char *name);
bool has_result(const char *name);
/* The number of the trial with this x. */
int trial_with(const char *name, int x);
