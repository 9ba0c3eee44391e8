#include "scheduler/core/recovery.h"

#include "scheduler/core/attempts.h"
#include "scheduler/core/diagnosis.h"
#include "scheduler/core/job.h"

/* `recover` is what makes sure that the process tree is gone, so it gets several chances. */
enum { MOST_RECOVERIES = 8, RECOVERY_PAUSE_S = 1 };

static void recover(Scheduler *scheduler, Search *search, Work *work) {
    work->recoveries++;
    work->recover_at = 0;
    act(scheduler, job_action(scheduler, search, work, ACTION_RECOVER));
}

void recovery_runner_gone(Scheduler *scheduler, const Event *event) {
    Search *search = search_with_id(scheduler, event->attempt.search);
    Work *work = search ? work_numbered(search, event->attempt.trial) : NULL;
    if (!work || work->record->state != TRIAL_RUNNING ||
        work->record->attempt != event->attempt.attempt)
        return;
    if (work->recoveries == 0) {
        work->cause = event->cause;
        work->cause_detail = g_strdup(event->detail);
    }
    bool never_ran = work->cause == GONE_UNLAUNCHED || work->cause == GONE_REFUSED;
    if (work->unexplained)
        attempt_end(scheduler, search, work, g_steal_pointer(&work->unexplained));
    else if (never_ran || work->recoveries == MOST_RECOVERIES)
        attempt_end(scheduler, search, work,
                    failure_new(FAILURE_LOST, "the trial's runner is gone, and %s",
                                event->detail ? event->detail : "left no record of how it ended"));
    else if (work->recoveries == 0)
        recover(scheduler, search, work);
    else
        work->recover_at = scheduler->now + RECOVERY_PAUSE_S;
}

void recovery_tick(Scheduler *scheduler, Search *search) {
    if (search->running == 0)
        return;
    g_autoptr(GPtrArray) works = works_of(search);
    for (guint i = 0; i < works->len; i++) {
        Work *work = works->pdata[i];
        if (work->record->state != TRIAL_RUNNING)
            continue;
        if (work->recover_at > 0 && work->recover_at <= scheduler->now)
            recover(scheduler, search, work);
        else if (search_is_external(search) &&
                 scheduler->now - work->heard_at > search->spec->timeout_s)
            attempt_end(scheduler, search, work,
                        failure_new(FAILURE_LOST,
                                    "its client sent nothing for %g seconds. Raise timeout if an "
                                    "epoch takes longer than that",
                                    search->spec->timeout_s));
    }
}
