#include "common/threads.h"

#include <glib.h>

int threads_given(int fallback) {
    const char *text = g_getenv("FTHPO_THREADS");
    gint64 threads = text ? g_ascii_strtoll(text, NULL, 10) : 0;
    return threads > 0 ? (int)MIN(threads, G_MAXINT16) : fallback;
}
