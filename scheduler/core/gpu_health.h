/* Which cards to pass over: those whose memory other programs hold, and those that fail trials
 * which succeed elsewhere. */
#pragma once

#include "scheduler/core/machine.h"

/* Why the card is passed over, or NULL. */
const char *gpu_trouble(const Gpu *gpu, double now);
void gpus_read(Machine *machine, const GArray *readings, double read_since);
void gpus_worked(Machine *machine, const Json *grant);
/* For a trial that failed before its first report, in a search that has results. */
void gpus_failed(Machine *machine, const Json *grant, const char *message, double now);
