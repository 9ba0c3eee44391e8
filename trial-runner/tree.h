/* Ending a trial's processes without ever signalling a recycled process id. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Signals each child of ours and its process group. The caller is a subreaper, so repeating this
 * as they die reaches every descendant. With `signalled`, a set that this fills, no group gets the
 * signal twice. */
void tree_signal_children(int signal, GHashTable *signalled);

/* Kills every process whose environment holds the mark, and their descendants, and returns once
 * they are gone. For a tree whose runner has died. */
void tree_end_marked(const char *mark);
