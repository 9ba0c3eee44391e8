/* An attempt's calls on their way to the receiver: spooled, delivered in order, and tried again
 * for as long as nobody takes them. */
#pragma once

#include "trial-runner/log.h"
#include "trial-runner/receiver.h"
#include "trial-runner/spool.h"

typedef struct {
    const Job *job;
    Log *log;
    Receiver receiver;
    Spool spool;
    GQueue waiting; /* of {"call", "body"} */
    Json *progress; /* the latest, until it is due */
    CallResult last_result;
    gint64 retry_at_us, retry_delay_us, progress_at_us;
    bool stop_ordered; /* some report was answered `stop` */
    bool stale;        /* nobody wants this attempt any more */
} Outbox;

Outbox outbox_open(const Job *job, Log *log, Receiver receiver);
void outbox_close(Outbox *outbox);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outbox, outbox_close)

/* Owns `body`. */
void outbox_post(Outbox *outbox, const char *call, Json *body);
/* Owns `body`, and returns the reply, or NULL where none came at once. `resumable` is claimed in
 * that first try alone, since by a later one the child has gone on. */
Json *outbox_report(Outbox *outbox, Json *body, bool resumable);
/* Owns `body`, which replaces any that is still unsent. */
void outbox_progress(Outbox *outbox, Json *body);
void outbox_warn(Outbox *outbox, const char *kind, const char *message);

/* Sends what is due. Call it a few times a second. */
void outbox_tick(Outbox *outbox);
/* True while so much waits that the child should be held up. */
bool outbox_is_full(const Outbox *outbox);

/* Queues what a dead runner left in the spool, and says whether that includes the finish. */
bool outbox_load_spool(Outbox *outbox);
/* Delivers everything; or, when no daemon answers for a few seconds or SIGTERM is pending, leaves
 * the rest in the spool and returns false. */
bool outbox_flush(Outbox *outbox);
