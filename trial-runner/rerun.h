/* Runs a trial again in the foreground, from epoch 0 and in a temporary trial folder. */
#pragma once

/* Reads the API's JSON of the original trial on standard input. The trial's output goes to
 * standard error, and the comparison to standard output. Returns 0 where the two runs match, 1
 * where they don't, and 2 for bad input. */
int rerun(const char *job_file);
