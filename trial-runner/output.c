#include "trial-runner/output.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "trial-runner/output_tail.h"

enum { READ_BYTES = 64 << 10 };

Output output_open(Log *log, ReportFound *found, void *context) {
    return (Output){
        .pipes = {-1, -1},
        .scanners = {report_scanner_new(found, context), report_scanner_new(found, context)},
        .both_tail = g_string_new(NULL),
        .error_tail = g_string_new(NULL),
        .log = log,
        .scans = found != NULL,
    };
}

void output_close(Output *output) {
    for (int i = 0; i < STREAM_COUNT; i++) {
        if (output->pipes[i] >= 0)
            close(output->pipes[i]);
        report_scanner_close(&output->scanners[i]);
    }
    g_string_free(output->both_tail, true);
    g_string_free(output->error_tail, true);
}

void output_watch(const Output *output, GArray *watched) {
    for (int i = 0; i < STREAM_COUNT; i++) {
        struct pollfd entry = {output->pipes[i], POLLIN};
        g_array_append_val(watched, entry);
    }
}

static void take(Output *output, int stream, const char *data, size_t size) {
    log_append(output->log, data, size);
    output_tail_append(output->both_tail, data, size);
    if (stream == STREAM_ERR)
        output_tail_append(output->error_tail, data, size);
    if (output->scans)
        report_scanner_feed(&output->scanners[stream], data, size);
}

/* A last report may lack its line end. One that a signal cut short, muting has left out. */
static void end_stream(Output *output, int stream) {
    close(output->pipes[stream]);
    output->pipes[stream] = -1;
    if (!output->muted)
        report_scanner_feed(&output->scanners[stream], "\n", 1);
}

static bool read_stream(Output *output, int stream) {
    char data[READ_BYTES];
    ssize_t size = read(output->pipes[stream], data, sizeof data);
    if (size > 0 && !output->muted)
        take(output, stream, data, (size_t)size);
    else if (size == 0 || (size < 0 && errno != EAGAIN))
        end_stream(output, stream);
    return size > 0;
}

bool output_read(Output *output) {
    bool heard = false;
    for (int i = 0; i < STREAM_COUNT; i++)
        if (output->pipes[i] >= 0)
            heard |= read_stream(output, i);
    return heard;
}
