/* Whoever hears an attempt's calls: the daemon, or the judge of a rerun. */
#pragma once

#include "common/json.h"

typedef enum {
    CALL_DELIVERED,
    CALL_REFUSED,     /* for good: repeating it wouldn't help */
    CALL_STALE,       /* the attempt is over, or its search is gone */
    CALL_BUSY,        /* a daemon is there, and can't store it yet */
    CALL_UNREACHABLE, /* no daemon answers */
} CallResult;

typedef struct {
    /* `name` is "reports", "progress", "notes" or "finish". Sets `reply` where it delivers, and
     * `error` where it doesn't. */
    CallResult (*call)(void *self, const char *name, const Json *body, Json **reply, Error *error);
    void *self;
} Receiver;
