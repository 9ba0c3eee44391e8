/* Turns the way that a command ended into a failure: {"kind", "message", "traceback"}. */
#pragma once

#include "common/json.h"

typedef struct {
    int wait_status;
    const GString *errors;      /* the tail of standard error */
    const GString *output;      /* the tail of both streams together */
    const char *rank_traceback; /* what the hook sent from the first rank to raise; or NULL */
    int64_t oom_kills_before;   /* kernel_oom_kills() when the command started */
} Ending;

/* NULL where the command succeeded. */
Json *failure_classify(const Ending *ending);
/* A long message or traceback loses its middle. `traceback` may be NULL. */
Json *failure_new(const char *kind, const char *message, const char *traceback);
/* A failure whose traceback is the last lines of the output. */
Json *failure_with_output(const char *kind, const char *message, const GString *output);

/* How many processes the kernel has killed for memory since it started. */
int64_t kernel_oom_kills(void);
