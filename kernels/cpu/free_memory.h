#pragma once

#include <stddef.h>

/* The memory that this process can still take: the machine's, or less under a control group's
 * limit, as in a container or a Slurm job. */
size_t free_memory_bytes(void);
