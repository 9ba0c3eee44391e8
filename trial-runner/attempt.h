/* The two ways to bring an attempt to its finish. Each returns the process's exit status: 0 when
 * the daemon has everything, EX_TEMPFAIL while the spool holds some of it, 2 for a bad job. */
#pragma once

/* Runs the job. */
int attempt_run(const char *job_file);
/* Tidies up after a runner that died, or that left when no daemon was there. */
int attempt_recover(const char *job_file);
