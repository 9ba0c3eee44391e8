#include "scheduler/core/attempts.h"

#include <inttypes.h>
#include <math.h>

#include "scheduler/core/diagnosis.h"
#include "scheduler/core/gpu_health.h"
#include "scheduler/core/job.h"
#include "scheduler/core/own_work.h"
#include "scheduler/core/standing.h"
#include "search/standings.h"

/* Writes that fail just above the limit are still the disk's fault. */
#define FULL_DISK_BYTES (8 * LOW_DISK_BYTES)

Work *trial_create(Scheduler *scheduler, Search *search, int64_t number, Json *params,
                   int repeats) {
    g_autoptr(TrialRecord) record = trial_record_new();
    record->search = search->record->id;
    record->number = number;
    record->params = params;
    record->repeats = repeats;
    record->seed = number ? study_seed(search->study, (int)number) : search->spec->seed;
    record->threads = search->need.threads;
    Work *work = work_add(search, record);
    work_save(scheduler, search, work);
    return work;
}

void trial_end(Scheduler *scheduler, Search *search, Work *work, TrialState state) {
    TrialRecord *record = work->record;
    if (record->checkpoint_epoch > 0 && !search_is_external(search))
        delete_trial_folder(scheduler, search, record->number, "checkpoint");
    record->checkpoint_epoch = 0;
    if (isnan(record->ended_at)) /* it never ran */
        record->ended_at = scheduler->now;
    g_clear_pointer(&record->reported, cJSON_Delete);
    if (state == TRIAL_FAILED && record->number > 0) {
        record->signature = failure_signature(record->failure);
        doubts_note_failure(search->doubts, record);
    }
    work_set_state(scheduler, search, work, state);
    g_hash_table_remove(search->works, &record->number);
}

static void hand_to_client(Scheduler *scheduler, Search *search, const TrialRecord *record) {
    Json *reply = json_object();
    json_set_number(reply, "trial", (double)record->number);
    json_set_number(reply, "attempt", (double)record->attempt);
    json_add(reply, "params", json_copy(record->params));
    json_set_number(reply, "seed", (double)record->seed);
    json_set_number(reply, "from_epoch", record->from_epoch);
    answer(scheduler, g_queue_pop_head(&search->asks), reply);
}

static void place(Scheduler *scheduler, Search *search, Work *work) {
    TrialRecord *record = work->record;
    g_clear_pointer(&record->device, g_free);
    if (work_is_on_cluster(search, work)) {
        record->device = g_strdup("Slurm");
    } else if (search->record->prepared) {
        record->grant = machine_choose(scheduler->machine, &search->need, scheduler->now);
        record->device = machine_describe_grant(scheduler->machine, record->grant);
        machine_take(scheduler->machine, record->grant);
    }
}

static void forget_epochs_after(Scheduler *scheduler, Search *search, TrialRecord *record,
                                double epoch) {
    if (record->number > 0 && record->attempt > 0) {
        study_truncate(search->study, (int)record->number, epoch);
        writes_drop_reports_after(scheduler->update->writes, record, epoch);
    }
}

void attempt_start(Scheduler *scheduler, Search *search, Work *work) {
    TrialRecord *record = work->record;
    forget_epochs_after(scheduler, search, record, record->checkpoint_epoch);
    record->attempt++;
    if (record->number == 0) {
        search->record->own_attempts = record->attempt;
        search_save(scheduler, search);
    }
    record->attempt_at = scheduler->now;
    record->started_at = fmin(record->started_at, scheduler->now);
    record->from_epoch = record->verdict_epoch = record->checkpoint_epoch;
    record->verdict = VERDICT_CONTINUE;
    record->has_weights = !search_is_external(search);
    if (record->from_epoch == 0)
        record->threads = record->number ? search->need.threads : record->threads;
    g_free(work->cause_detail);
    cJSON_Delete(work->progress);
    *work = (Work){record, .heard_at = scheduler->now, .saved_at = scheduler->now,
                   .save_s = work->save_s};
    work_set_state(scheduler, search, work, TRIAL_RUNNING);
    if (search_is_external(search)) {
        hand_to_client(scheduler, search, record);
        return;
    }
    place(scheduler, search, work);
    act(scheduler, job_action(scheduler, search, work, ACTION_LAUNCH));
}

static void judge_gpus(Scheduler *scheduler, Search *search, const Work *work,
                       const Json *failure) {
    FailureKind kind = failure_kind(failure);
    bool may_be_the_card =
        kind == FAILURE_EXCEPTION || kind == FAILURE_CRASH || kind == FAILURE_EXIT;
    if (!failure)
        gpus_worked(scheduler->machine, work->record->grant);
    else if (may_be_the_card && work->reports == 0 && standings_winner(search->study))
        gpus_failed(scheduler->machine, work->record->grant, json_string(failure, "message", ""),
                    scheduler->now);
}

static void release(Scheduler *scheduler, Search *search, Work *work, const Json *failure) {
    TrialRecord *record = work->record;
    double spent_s = fmax(0, scheduler->now - record->attempt_at);
    double epochs = record->verdict_epoch - record->from_epoch;
    record->elapsed_s += spent_s;
    record->ended_at = scheduler->now;
    if (!failure && epochs > 0)
        study_note_epoch_cost(search->study, spent_s / epochs);
    if (record->grant) {
        judge_gpus(scheduler, search, work, failure);
        machine_release(scheduler->machine, record->grant, scheduler->now);
        g_clear_pointer(&record->grant, cJSON_Delete);
    }
    if (!search_is_external(search))
        act(scheduler, (Action){ACTION_UNWATCH, .attempt = work_attempt(work)});
}

/* Whether a fault outside the trial's own code earns another attempt; counts it where it must. */
static bool earns_retry(const Scheduler *scheduler, const Search *search, Work *work,
                        const Json *failure) {
    TrialRecord *record = work->record;
    bool advanced = record->checkpoint_epoch > record->from_epoch;
    if (failure_is_full_disk(failure) && !search_is_external(search) &&
        scheduler->free_bytes < FULL_DISK_BYTES && record->number > 0) {
        /* The failed write may have been deleted since, so only a disk that is still low is sure.
         */
        return scheduler->free_bytes < LOW_DISK_BYTES || record->faults++ < search->spec->retries;
    }
    if (work->cause == GONE_PREEMPTED || (work->cause == GONE_TIME_LIMIT && advanced))
        return failure_kind(failure) == FAILURE_LOST || failure_kind(failure) == FAILURE_TIMEOUT;
    return failure_kind(failure) == FAILURE_LOST && record->faults++ < search->spec->retries;
}

/* A runner can't tell Slurm's signals from others, and what they did to the trial is no reason. */
static Json *explain_loss(const Work *work, Json *failure) {
    static const FailureKind kinds[] = {[GONE_TIME_LIMIT] = FAILURE_TIMEOUT,
                                        [GONE_NO_MEMORY] = FAILURE_OUT_OF_MEMORY,
                                        [GONE_REFUSED] = FAILURE_EXIT};
    bool replaced =
        failure_kind(failure) == FAILURE_LOST || (failure && work->cause != GONE_UNEXPLAINED);
    if (!replaced || !work->cause_detail)
        return failure;
    cJSON_Delete(failure);
    return failure_new(kinds[work->cause] ? kinds[work->cause] : FAILURE_LOST, "%s",
                       work->cause_detail);
}

static void end_well(Scheduler *scheduler, Search *search, Work *work) {
    TrialRecord *record = work->record;
    bool pausing = record->verdict == VERDICT_PAUSE || record->verdict == VERDICT_SHELVE;
    if (pausing && !search_has_ended(search->record->state)) {
        if (search_is_external(search))
            record->checkpoint_epoch = record->verdict_epoch;
        bool resumed_since = record->suspended && search->record->state == SEARCH_RUNNING;
        work_set_state(scheduler, search, work, resumed_since ? TRIAL_QUEUED : TRIAL_PAUSED);
    } else if (isnan(record->objective)) {
        record->failure =
            failure_no_metric(search->spec->objective.metric, record->reported, record->facts);
        trial_end(scheduler, search, work, TRIAL_FAILED);
    } else {
        trial_end(scheduler, search, work,
                  record->verdict == VERDICT_CONTINUE ? TRIAL_COMPLETED : TRIAL_PRUNED);
    }
}

static void settle(Scheduler *scheduler, Search *search, Work *work, Json *failure) {
    TrialRecord *record = work->record;
    bool called_off = record->cancelling || work->cause == GONE_CANCELLED;
    if (record->failure) { /* its fate was sealed while it ran */
        trial_end(scheduler, search, work, TRIAL_FAILED);
    } else if (called_off &&
               (failure || record->number == 0 || record->verdict != VERDICT_CONTINUE)) {
        bool own = record->number == 0;
        trial_end(scheduler, search, work, TRIAL_CANCELLED);
        if (own)
            own_work_called_off(scheduler, search);
    } else if (failure && earns_retry(scheduler, search, work, failure)) {
        forget_epochs_after(scheduler, search, record, record->checkpoint_epoch);
        work_set_state(scheduler, search, work, TRIAL_QUEUED);
    } else if (record->number == 0) {
        own_work_ended(scheduler, search, work, failure);
    } else if (failure) {
        record->failure = json_copy(failure);
        trial_end(scheduler, search, work, TRIAL_FAILED);
    } else {
        end_well(scheduler, search, work);
    }
}

void attempt_end(Scheduler *scheduler, Search *search, Work *work, Json *failure) {
    g_autoptr(Json) explained = explain_loss(work, failure);
    release(scheduler, search, work, explained);
    settle(scheduler, search, work, explained);
    standing_drop_spare_files(scheduler, search);
    search_reconsider(search);
}

void attempt_cancel(Scheduler *scheduler, Search *search, Work *work) {
    work->record->cancelling = true;
    work_save(scheduler, search, work);
    if (search_is_external(search))
        attempt_end(scheduler, search, work, failure_new(FAILURE_LOST, "cancelled"));
    else
        act(scheduler, (Action){ACTION_STOP, .attempt = work_attempt(work)});
}

Work *attempt_of_call(const Search *search, const Call *call, Error *error) {
    int64_t attempt = json_int(call->body, "attempt", -1);
    Work *work = search ? work_numbered(search, call->trial) : NULL;
    if (attempt < 0)
        error_in_field(error, "attempt", "the body needs \"attempt\", the number that ask gave");
    else if (search && !search_is_external(search) && !call->runner_of)
        error_set(error, ERROR_CONFLICT,
                  "this search's trials report by themselves; set external: true to report from "
                  "your own loop");
    else if (!work || work->record->state != TRIAL_RUNNING || work->record->attempt != attempt ||
             (call->runner_of && call->runner_of != search->record->id))
        error_set(error, ERROR_CONFLICT,
                  "attempt %" PRId64 " of trial %" PRId64 " is not running: it ended, timed out or "
                  "was replaced. Drop it, and ask for another trial",
                  attempt, call->trial);
    else
        return work;
    return NULL;
}

bool attempt_finish(Scheduler *scheduler, Search *search, Call *call, Error *error) {
    Work *work = attempt_of_call(search, call, error);
    const Json *given = json_get(call->body, "failure");
    bool failed = given && !cJSON_IsNull(given);
    Json *failure = work && failed ? failure_read(given, error) : NULL;
    if (!work || (failed && !failure))
        return false;
    answer(scheduler, call, NULL);
    if (work->record->number == 0 && failure) {
        json_set_bool(failure, "input", json_bool(given, "input", false));
        json_set_string(failure, "field", json_string(given, "field", ""));
    }
    if (failure && work_is_on_cluster(search, work) && work->recoveries == 0) {
        cJSON_Delete(work->unexplained);
        work->unexplained = failure;
    } else {
        attempt_end(scheduler, search, work, failure);
    }
    return true;
}
