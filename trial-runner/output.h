/* A child's two output streams, on their way to the log, the report scanners and the tails. They
 * are read apart, so that one never breaks up a line of the other. */
#pragma once

#include "trial-runner/child.h"
#include "trial-runner/log.h"
#include "trial-runner/report_scanner.h"

typedef struct {
    int pipes[STREAM_COUNT]; /* -1 before the start and after the end */
    ReportScanner scanners[STREAM_COUNT];
    GString *both_tail, *error_tail;
    Log *log;
    bool scans; /* for report lines */
    bool muted; /* what comes now is only the noise of being ended */
} Output;

/* `found` may be NULL, for a child that reports on the socket alone. */
Output output_open(Log *log, ReportFound *found, void *context);
void output_close(Output *output);

/* Appends a struct pollfd for each open pipe. */
void output_watch(const Output *output, GArray *watched);
/* Reads from each pipe once, without waiting, and says whether anything came. */
bool output_read(Output *output);
