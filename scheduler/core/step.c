#include "scheduler/core/step.h"

#include <math.h>

#include "scheduler/core/attempts.h"
#include "scheduler/core/dispatch.h"
#include "scheduler/core/gpu_health.h"
#include "scheduler/core/recovery.h"
#include "scheduler/core/reports.h"
#include "scheduler/core/searches.h"
#include "scheduler/core/standing.h"
#include "storage/stored.h"

/* A longer gap between two events is a suspended machine or a clock that was set. */
enum { LONGEST_GAP_S = 60, SAVE_ELAPSED_EVERY_S = 10 };

static bool (*const call_handlers[])(Scheduler *, Search *, Call *, Error *) = {
    [CALL_SUBMIT] = search_submit, [CALL_CHECK] = search_submit,   [CALL_PAUSE] = search_pause,
    [CALL_RESUME] = search_resume, [CALL_CANCEL] = search_cancel,  [CALL_REMOVE] = search_remove,
    [CALL_ASK] = dispatch_ask,     [CALL_REPORT] = take_report,    [CALL_PROGRESS] = take_progress,
    [CALL_NOTES] = take_notes,     [CALL_FINISH] = attempt_finish,
};

static void take_call(Scheduler *scheduler, Call *call) {
    Error error;
    Search *search = call->search ? search_named(scheduler, call->search) : NULL;
    if (call->search && !search_record_named(scheduler, call->search))
        stored_lacks_search(call->search, &error);
    else if (call_handlers[call->kind](scheduler, search, call, &error))
        return;
    refuse(scheduler, call, &error);
}

static void pass_time(Scheduler *scheduler, double now) {
    double passed_s = CLAMP(now - scheduler->now, 0, LONGEST_GAP_S);
    scheduler->now = now;
    for (guint i = 0; i < scheduler->searches->len; i++) {
        Search *search = scheduler->searches->pdata[i];
        if (search->running == 0 || !search->record->prepared)
            continue;
        search->record->elapsed_s += passed_s;
        search->served +=
            passed_s * search->running * machine_share(scheduler->machine, &search->need);
    }
}

static void tick(Scheduler *scheduler) {
    for (guint i = 0; i < scheduler->searches->len; i++) {
        Search *search = scheduler->searches->pdata[i];
        recovery_tick(scheduler, search);
        standing_make_room(scheduler, search);
        if (search->running > 0 && fabs(scheduler->now - search->saved_at) >= SAVE_ELAPSED_EVERY_S)
            search_save(scheduler, search);
    }
}

static void announce_and_retire(Scheduler *scheduler) {
    for (guint i = scheduler->searches->len; i-- > 0;) {
        Search *search = scheduler->searches->pdata[i];
        if (search->changed) {
            act(scheduler, (Action){ACTION_CHANGED, .text = g_strdup(search->record->name)});
            search->changed = false;
            search->insights_are_stale = true;
        }
        search_retire(scheduler, search);
    }
}

void scheduler_step(Scheduler *scheduler, const Event *event, Update *update) {
    scheduler->update = update;
    scheduler->free_bytes = event->free_bytes;
    pass_time(scheduler, event->now);
    switch (event->kind) {
    case EVENT_CALL:
        take_call(scheduler, event->call);
        break;
    case EVENT_TICK:
        tick(scheduler);
        break;
    case EVENT_GONE:
        recovery_runner_gone(scheduler, event);
        break;
    case EVENT_PLANNED:
        dispatch_planned(scheduler, event);
        break;
    case EVENT_GPUS:
        gpus_read(scheduler->machine, event->gpus, event->read_since);
        break;
    }
    dispatch(scheduler);
    announce_and_retire(scheduler);
}
