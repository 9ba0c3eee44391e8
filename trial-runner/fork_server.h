/* Starts runners by forking, which spares each the cost of loading and setting up libcurl. */
#pragma once

/* Reads lines "run JOB" and "recover JOB" until standard input ends, and answers each with the
 * pid of a runner in a session of its own, or with "error TEXT". */
int fork_server_run(void);
