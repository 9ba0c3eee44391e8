/* What the two launchers share: both start runners, stop them, and say when one is gone. */
#pragma once

#include "scheduler/core/step.h"

typedef struct {
    void *context;
    /* The launcher has already stopped watching that attempt. `detail` may be NULL. */
    void (*gone)(void *context, AttemptId attempt, GoneCause cause, const char *detail);
} RunnerObserver;

/* For tables whose keys point at an AttemptId. */
static inline guint attempt_hash(const void *key) {
    const AttemptId *id = key;
    return (guint)((id->search * 31 + id->trial) * 31 + id->attempt);
}

static inline gboolean attempt_equal(const void *a, const void *b) {
    const AttemptId *first = a, *second = b;
    return first->search == second->search && first->trial == second->trial &&
           first->attempt == second->attempt;
}
