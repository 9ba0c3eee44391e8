#include "trial-runner/outbox.h"

#include <signal.h>

enum { FIRST_RETRY_US = 50000, LONGEST_RETRY_US = 1000000, PATIENCE_US = 3000000 };
enum { PROGRESS_INTERVAL_US = 250000 };
enum { SPOOL_RESTART_BYTES = 256 << 10, FULL_BYTES = 8 << 20 };

Outbox outbox_open(const Job *job, Log *log, Receiver receiver) {
    return (Outbox){job, log, receiver, spool_open(job)};
}

static void drop_waiting(Outbox *outbox) {
    g_queue_clear_full(&outbox->waiting, (GDestroyNotify)cJSON_Delete);
}

void outbox_close(Outbox *outbox) {
    drop_waiting(outbox);
    cJSON_Delete(outbox->progress);
    spool_close(&outbox->spool);
}

static bool is_settled(CallResult result) {
    return result != CALL_BUSY && result != CALL_UNREACHABLE;
}

/* A daemon that hangs costs a whole time limit a try, so it is tried less often. */
static void plan_retry(Outbox *outbox, gint64 started_us, const Error *error) {
    if (outbox->retry_delay_us == 0)
        log_note(outbox->log, "%s; the trial goes on, and its reports wait", error->message);
    gint64 now_us = g_get_monotonic_time();
    outbox->retry_delay_us = CLAMP(2 * outbox->retry_delay_us, FIRST_RETRY_US, LONGEST_RETRY_US);
    outbox->retry_at_us = now_us + MAX(outbox->retry_delay_us, now_us - started_us);
}

/* The spool is emptied only before a new entry, so the finish stays for `recover` to repeat. */
static void enqueue(Outbox *outbox, const char *call, Json *body) {
    if (outbox->waiting.length == 0 && outbox->spool.size_bytes > SPOOL_RESTART_BYTES)
        spool_empty(&outbox->spool);
    Json *entry = json_object();
    json_set_string(entry, "call", call);
    json_set_number(json_add(entry, "body", body), "attempt", outbox->job->attempt);
    spool_append(&outbox->spool, entry);
    g_queue_push_tail(&outbox->waiting, entry);
}

static Json *warning_note(const char *kind, const char *message) {
    Json *note = json_object(), *warning = json_add(note, "warning", json_object());
    json_set_string(warning, "kind", kind);
    json_set_string(warning, "message", message);
    return note;
}

static void note_refusal(Outbox *outbox, const char *call, Error *error) {
    error_prefix(error, "the daemon refused one of the trial's %s", call);
    log_note(outbox->log, "%s", error->message);
    if (g_str_equal(call, "reports"))
        enqueue(outbox, "notes", warning_note("malformed_report", error->message));
}

static Json *send_call(Outbox *outbox, const char *call, const Json *body) {
    Error error;
    Json *reply = NULL;
    gint64 started_us = g_get_monotonic_time();
    outbox->last_result = outbox->receiver.call(outbox->receiver.self, call, body, &reply, &error);
    if (is_settled(outbox->last_result))
        outbox->retry_delay_us = 0;
    else
        plan_retry(outbox, started_us, &error);
    if (outbox->last_result == CALL_REFUSED)
        note_refusal(outbox, call, &error);
    outbox->stale |= outbox->last_result == CALL_STALE;
    outbox->stop_ordered |= g_str_equal(json_string(reply, "action", ""), "stop");
    return reply;
}

static bool may_send(const Outbox *outbox) {
    return !outbox->stale && g_get_monotonic_time() >= outbox->retry_at_us;
}

/* Returns the reply to `wanted`, if that is among the bodies delivered. */
static Json *deliver(Outbox *outbox, const Json *wanted) {
    Json *wanted_reply = NULL;
    for (Json *entry = NULL; may_send(outbox) && (entry = g_queue_peek_head(&outbox->waiting));) {
        Json *body = json_get(entry, "body");
        g_autoptr(Json) reply = send_call(outbox, json_string(entry, "call", ""), body);
        if (body == wanted) {
            wanted_reply = g_steal_pointer(&reply);
            wanted = NULL;
        }
        if (is_settled(outbox->last_result))
            cJSON_Delete(g_queue_pop_head(&outbox->waiting));
    }
    if (outbox->stale)
        drop_waiting(outbox);
    return wanted_reply;
}

void outbox_post(Outbox *outbox, const char *call, Json *body) {
    enqueue(outbox, call, body);
    deliver(outbox, NULL);
}

Json *outbox_report(Outbox *outbox, Json *body, bool resumable) {
    enqueue(outbox, "reports", body);
    if (resumable)
        json_set_bool(body, "resumable", true);
    Json *reply = deliver(outbox, body);
    if (json_get(g_queue_peek_tail(&outbox->waiting), "body") == body)
        cJSON_Delete(json_take(body, "resumable"));
    return reply;
}

void outbox_warn(Outbox *outbox, const char *kind, const char *message) {
    log_note(outbox->log, "%s", message);
    outbox_post(outbox, "notes", warning_note(kind, message));
}

void outbox_tick(Outbox *outbox) {
    deliver(outbox, NULL);
    if (!outbox->progress || !may_send(outbox) || g_get_monotonic_time() < outbox->progress_at_us)
        return;
    g_autoptr(Json) body = g_steal_pointer(&outbox->progress);
    json_set_number(body, "attempt", outbox->job->attempt);
    cJSON_Delete(send_call(outbox, "progress", body));
    outbox->progress_at_us = g_get_monotonic_time() + PROGRESS_INTERVAL_US;
}

void outbox_progress(Outbox *outbox, Json *body) {
    cJSON_Delete(outbox->progress);
    outbox->progress = body;
}

bool outbox_is_full(const Outbox *outbox) {
    return outbox->waiting.length > 0 && outbox->spool.size_bytes > FULL_BYTES;
}

bool outbox_load_spool(Outbox *outbox) {
    g_autoptr(Json) entries = spool_read(&outbox->spool);
    bool finished = false;
    for (Json *entry = NULL; (entry = cJSON_DetachItemFromArray(entries, 0));) {
        finished |= g_str_equal(json_string(entry, "call", ""), "finish");
        g_queue_push_tail(&outbox->waiting, entry);
    }
    return finished;
}

static bool asked_to_end(void) {
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGTERM);
}

/* Where the disk is too full for the spool, the calls are safe only while this runner lives. */
static bool leave_in_spool(Outbox *outbox, gint64 deadline_us) {
    Error error;
    if (asked_to_end()) {
        spool_replace(&outbox->spool, &outbox->waiting, &error);
        return true;
    }
    return outbox->last_result == CALL_UNREACHABLE && g_get_monotonic_time() > deadline_us &&
           spool_replace(&outbox->spool, &outbox->waiting, &error);
}

bool outbox_flush(Outbox *outbox) {
    gint64 deadline_us = g_get_monotonic_time() + PATIENCE_US;
    outbox->retry_at_us = 0;
    for (deliver(outbox, NULL); outbox->waiting.length > 0; deliver(outbox, NULL)) {
        outbox->stale = job_is_withdrawn(outbox->job);
        if (!outbox->stale && leave_in_spool(outbox, deadline_us))
            return false;
        g_usleep((gulong)outbox->retry_delay_us);
    }
    return true;
}
