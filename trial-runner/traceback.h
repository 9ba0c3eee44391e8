/* Finds in a failed command's output the Python traceback that ended it. */
#pragma once

#include <glib.h>

typedef struct {
    char *text;    /* whole, with the exceptions that it is chained to; NULL where there is none */
    char *message; /* like "TypeError: …" */
    int signal;    /* what killed the first rank to fail, by its launcher's word; or 0 */
} Traceback;

/* Takes the last traceback; or, where ranks failed, the first rank's. A launcher's summary, an
 * exception that Python ignored, and one that much other output follows don't count. */
Traceback traceback_find(const char *output);
/* The stacks that Python printed as a signal killed it, or NULL. */
char *traceback_of_crash(const char *output);
void traceback_clear(Traceback *traceback);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Traceback, traceback_clear)
