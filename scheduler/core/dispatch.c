#include "scheduler/core/dispatch.h"

#include "scheduler/core/attempts.h"
#include "scheduler/core/searches.h"
#include "search/standings.h"

/* What a search holds now counts as this many seconds of service, so that free slots are spread at
 * once and not only over time. */
enum { HOLDING_WEIGHT_S = 60 };

static bool is_local(const Search *search) {
    return !search_is_external(search) && !search->spec->slurm;
}

static double claim(const Scheduler *scheduler, const Search *search) {
    return search->served +
           HOLDING_WEIGHT_S * search->running * machine_share(scheduler->machine, &search->need);
}

static int least_served_first(const void *a, const void *b, void *scheduler) {
    const Search *first = *(Search *const *)a, *second = *(Search *const *)b;
    double difference = claim(scheduler, first) - claim(scheduler, second);
    if (difference == 0)
        difference = (double)(first->record->id - second->record->id);
    return (difference > 0) - (difference < 0);
}

/* The searches ahead of it have had their turn, so their shortages are up to date. */
static bool wants_awaited_gpus(const Scheduler *scheduler, const Search *search) {
    for (Search **ahead = (Search **)scheduler->searches->pdata; *ahead != search; ahead++)
        if ((*ahead)->shortage == SHORT_OF_GPUS &&
            machine_needs_meet(scheduler->machine, &(*ahead)->need, &search->need))
            return true;
    return false;
}

static Shortage shortage_of(const Scheduler *scheduler, const Search *search, bool cores_awaited) {
    if (!is_local(search))
        return SHORT_OF_NOTHING;
    Shortage shortage =
        machine_shortage(scheduler->machine, &search->need, search->running == 0, scheduler->now);
    if (shortage == SHORT_OF_NOTHING && wants_awaited_gpus(scheduler, search))
        return SHORT_OF_GPUS;
    return shortage == SHORT_OF_NOTHING && cores_awaited ? SHORT_OF_CORES : shortage;
}

static bool awaits_cores(const Search *search) {
    bool is_next = search->planning && search->shortage == SHORT_OF_NOTHING && is_local(search);
    return search->shortage == SHORT_OF_CORES || is_next;
}

static void adopt_plan(Scheduler *scheduler, Search *search, Plan plan) {
    search_reconsider(search);
    search->waiting = plan.kind == PLAN_WAIT;
    if (plan.kind == PLAN_DONE) {
        search_conclude(scheduler, search, plan.reason);
    } else if (plan.kind == PLAN_START || plan.kind == PLAN_RESUME) {
        search->ready = plan;
        search->has_ready = true;
    }
}

static void begin_plan(Scheduler *scheduler, Search *search) {
    study_set_elapsed(search->study, search->record->elapsed_s);
    Planning *planning = planning_begin(search->study);
    if (planning_is_slow(planning)) {
        search->planning = planning;
        act(scheduler,
            (Action){ACTION_FIT, .attempt.search = search->record->id, .planning = planning});
        return;
    }
    planning_fit(planning);
    adopt_plan(scheduler, search, planning_finish(search->study, planning));
}

void dispatch_planned(Scheduler *scheduler, const Event *event) {
    Search *search = search_with_id(scheduler, event->attempt.search);
    bool awaited = search && search->planning == event->planning;
    if (awaited)
        search->planning = NULL;
    if (awaited && search->record->state == SEARCH_RUNNING)
        adopt_plan(scheduler, search, planning_finish(search->study, event->planning));
    else
        planning_free(event->planning);
}

/* A plan becomes a trial only when it can start, so no trial is drawn up that never runs. */
static Work *next_work(Scheduler *scheduler, Search *search) {
    if (search->queue.length > 0)
        return g_queue_peek_head(&search->queue);
    Plan plan = search->ready;
    search->ready.params = NULL;
    search->has_ready = false;
    if (plan.kind == PLAN_RESUME)
        return work_numbered(search, plan.trial);
    return trial_create(scheduler, search, study_add(search->study, plan.params, plan.repeats),
                        plan.params, plan.repeats);
}

static bool is_halted(Scheduler *scheduler, Search *search) {
    const char *reason = doubts_halt(search->doubts, search->running, true);
    if (!reason && (reason = doubts_halt(search->doubts, search->running, false)) &&
        standings_winner(search->study))
        reason = NULL;
    if (reason && search->running == 0)
        search_end(scheduler, search, SEARCH_FAILED, reason);
    return reason != NULL;
}

static bool may_start(Scheduler *scheduler, Search *search) {
    const Work *own = work_numbered(search, 0);
    if (search->record->state != SEARCH_RUNNING || search->running >= search->need.parallel ||
        (own && own->record->state == TRIAL_RUNNING))
        return false;
    return !is_halted(scheduler, search) && (search->queue.length > 0 || !search->waiting) &&
           (search_is_external(search) || scheduler->free_bytes >= LOW_DISK_BYTES);
}

/* Returns whether anything happened, in which case the order of searches may have changed. */
static bool offer(Scheduler *scheduler, Search *search, bool *cores_awaited) {
    search->shortage = SHORT_OF_NOTHING;
    if (!search->record->prepared && search->queue.length > 0) {
        attempt_start(scheduler, search, g_queue_peek_head(&search->queue));
        return true;
    }
    if (!may_start(scheduler, search))
        return false;
    search->shortage = shortage_of(scheduler, search, *cores_awaited);
    bool has_room = search_is_external(search) ? search->asks.length > 0 : !search->shortage;
    bool has_work = search->queue.length > 0 || search->has_ready;
    if (has_work && has_room) {
        attempt_start(scheduler, search, next_work(scheduler, search));
        return true;
    }
    /* With nothing running, a plan is also how a search learns that it is done. */
    if (!has_work && !search->planning && (has_room || search->running == 0)) {
        begin_plan(scheduler, search);
        return true;
    }
    *cores_awaited |= awaits_cores(search);
    return false;
}

static void answer_unserved_asks(Scheduler *scheduler, Search *search) {
    if (search->planning && search->record->state == SEARCH_RUNNING)
        return;
    for (Call *call = NULL; (call = g_queue_pop_head(&search->asks));) {
        Json *reply = json_object();
        json_set_bool(reply, search_has_ended(search->record->state) ? ASK_OVER : ASK_LATER, true);
        answer(scheduler, call, reply);
    }
}

void dispatch(Scheduler *scheduler) {
    GPtrArray *searches = scheduler->searches;
    for (bool again = true; again;) {
        bool cores_awaited = false;
        again = false;
        g_ptr_array_sort_with_data(searches, least_served_first, scheduler);
        for (guint i = 0; i < searches->len && !again; i++)
            again = offer(scheduler, searches->pdata[i], &cores_awaited);
    }
    for (guint i = 0; i < searches->len; i++)
        answer_unserved_asks(scheduler, searches->pdata[i]);
}

bool dispatch_ask(Scheduler *scheduler, Search *search, Call *call, Error *error) {
    const SearchRecord *record = search_record_named(scheduler, call->search);
    if (!g_str_equal(json_string(record->shown, "kind", ""), "external"))
        return error_set(
            error, ERROR_CONFLICT,
            "this search runs its own trials; set external: true to train in your own loop");
    if (search) {
        g_queue_push_tail(&search->asks, call);
        return true;
    }
    Json *reply = json_object();
    json_set_bool(reply, ASK_OVER, true);
    answer(scheduler, call, reply);
    return true;
}
