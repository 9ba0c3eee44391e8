/* Runs one attempt from its start until its last process is gone.
 *
 *   running ──the command exits──▶ lingering ──▶ terminating ──▶ killing
 *      └──a verdict, the time limit, SIGTERM, staleness──▲
 *
 * Each state ends early once no descendant is left. The calling process becomes a subreaper, and
 * keeps SIGCHLD, SIGTERM, SIGINT and SIGHUP blocked from then on. */
#pragma once

#include "trial-runner/outbox.h"

/* Returns the failure, or NULL where there was none. */
Json *supervise(Outbox *outbox);
/* Blocks the signals that a supervisor reads, so that none is lost before it starts. */
void supervisor_block_signals(void);
