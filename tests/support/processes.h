#pragma once

/* Kills and reaps every child. The caller is a subreaper, so that includes each daemon and trial
 * that a test left behind. */
void end_descendants(void);
