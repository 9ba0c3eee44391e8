/* The trainer's line to its runner: "Child to runner" in docs/protocols.md. Without FTHPO_SOCKET it
 * prints each message as a line of JSON. Any thread may send; one at a time may report. A message
 * that can't be sent is dropped, and the next report fails. */
#pragma once

#include "common/json.h"

typedef struct Channel Channel;

typedef struct {
    double epoch;
    double epochs; /* the full length */
    const Json *metrics;
    bool resumable; /* the trial could pause here */
} Report;

typedef enum { VERDICT_CONTINUE, VERDICT_STOP, VERDICT_PAUSE } VerdictAction;

typedef struct {
    VerdictAction action;
    bool keep;       /* save the weights as they are now in model/ */
    bool checkpoint; /* write checkpoint/, and go on */
} Verdict;

Channel *channel_open(Error *error);
void channel_close(Channel *channel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Channel, channel_close)

/* Waits for the runner's answer. */
bool channel_report(Channel *channel, const Report *report, Verdict *verdict, Error *error);
/* Cheap enough for every step: it sends a few a second, and each new message. `message` may be
 * NULL, and `steps` 0. */
void channel_progress(Channel *channel, int64_t step, int64_t steps, const char *message);
/* The same, for weights on their way: it tells the user that the spec and data are accepted. */
void channel_downloading(Channel *channel, int64_t bytes, int64_t total_bytes, const char *message);

void channel_facts(Channel *channel, const Json *facts);
void channel_checkpoint(Channel *channel, double epoch, double save_s);
void channel_warning(Channel *channel, const char *kind, const char *text);
/* ERROR_INPUT is a refusal of the user's spec or data, ERROR_MEMORY is `out_of_memory`, and the
 * rest are `exception`. Also prints the message on standard error. */
void channel_failure(Channel *channel, const Error *error);
/* A failure of another kind, such as `diverged` or `crash`. `traceback` may be NULL. */
void channel_send_failure(Channel *channel, const char *kind, const char *text,
                          const char *traceback);
