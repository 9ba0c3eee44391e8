#include "scheduler/core/searches.h"

#include <inttypes.h>
#include <math.h>

#include "scheduler/core/attempts.h"
#include "scheduler/core/own_work.h"
#include "scheduler/core/standing.h"
#include "search/standings.h"
#include "storage/layout.h"

/* It is known before the winner is scored, and outlasts a pause there. */
static const char *reason_to_end(const Search *search) {
    return work_numbered(search, 0) ? search->record->message : NULL;
}

void search_begin(Scheduler *scheduler, Search *search) {
    /* It starts level with the least served, with no claim on the time before. */
    double least = INFINITY;
    for (guint i = 0; i < scheduler->searches->len; i++) {
        const Search *other = scheduler->searches->pdata[i];
        if (other != search && other->record->state == SEARCH_RUNNING && !search_is_external(other))
            least = fmin(least, other->served);
    }
    search->served = isinf(least) ? 0 : least;
    search_set_state(scheduler, search, SEARCH_RUNNING, reason_to_end(search));
}

static void end_waiting_trials(Scheduler *scheduler, Search *search) {
    g_autoptr(GPtrArray) works = works_of(search);
    for (guint i = 0; i < works->len; i++) {
        Work *work = works->pdata[i];
        TrialState state = work->record->state;
        if (state == TRIAL_RUNNING)
            continue;
        bool has_result = state == TRIAL_PAUSED && !isnan(work->record->objective);
        trial_end(scheduler, search, work, has_result ? TRIAL_PRUNED : TRIAL_CANCELLED);
    }
    standing_drop_spare_files(scheduler, search);
    standing_rank_confirmed(scheduler, search);
}

void search_end(Scheduler *scheduler, Search *search, SearchState state, const char *reason) {
    search_set_state(scheduler, search, state, reason);
    end_waiting_trials(scheduler, search);
}

void search_conclude(Scheduler *scheduler, Search *search, const char *reason) {
    end_waiting_trials(scheduler, search);
    int winner = standings_winner(search->study);
    if (!winner) {
        g_autofree char *message = g_strconcat("no trial has a result: ", reason, NULL);
        search_end(scheduler, search, SEARCH_FAILED, message);
    } else if (search->record->has_test) {
        search_set_state(scheduler, search, SEARCH_RUNNING, reason);
        own_work_score(scheduler, search, winner);
    } else {
        search_end(scheduler, search, SEARCH_COMPLETED, reason);
    }
}

static void forget(Scheduler *scheduler, SearchRecord *record) {
    writes_remove_search(scheduler->update->writes, record->id);
    act(scheduler,
        (Action){ACTION_DELETE, .text = search_folder(scheduler->setup.home, record->name)});
    act(scheduler, (Action){ACTION_CHANGED, .text = g_strdup(record->name)});
    g_hash_table_remove(scheduler->ended, record->name);
}

void search_retire(Scheduler *scheduler, Search *search) {
    SearchRecord *record = search->record;
    if (!search_has_ended(record->state) || search->running > 0)
        return;
    g_autoptr(Json) insights = standing_insights(search);
    json_merge(record->shown, insights);
    search_save(scheduler, search);
    act(scheduler, (Action){ACTION_CHANGED, .text = g_strdup(record->name)});
    search_unload(scheduler, search);
    if (record->is_check)
        forget(scheduler, record);
}

static bool has_ended(const Scheduler *scheduler, const Call *call, Error *error) {
    SearchState state = search_record_named(scheduler, call->search)->state;
    if (search_has_ended(state))
        error_set(error, ERROR_CONFLICT, "the search has already ended as %s",
                  search_state_name(state));
    return search_has_ended(state);
}

bool search_pause(Scheduler *scheduler, Search *search, Call *call, Error *error) {
    if (has_ended(scheduler, call, error))
        return false;
    search_set_state(scheduler, search, SEARCH_PAUSED, reason_to_end(search));
    answer(scheduler, call, NULL);
    return true;
}

static bool extend(Scheduler *scheduler, Search *search, const Json *body, Error *error) {
    int64_t trials = json_int(body, "trials", 0), spent = study_originals(search->study);
    bool completed = search->record->state == SEARCH_COMPLETED;
    if (!json_get(body, "trials"))
        return !completed ||
               error_set(error, ERROR_CONFLICT,
                         "the search has completed; give it more trials with `fthpo resume %s "
                         "--trials N`",
                         search->record->name);
    if (search->record->prepared && work_numbered(search, 0))
        return error_set(error, ERROR_CONFLICT,
                         "its winner is still to be scored; let it end, and then add trials");
    if (trials < MAX(1, spent) || trials > SPEC_MAX_TRIALS)
        return error_in_field(error, "trials",
                              "trials counts those that have run too, so it must be a whole number "
                              "from %" PRId64 " to %d",
                              MAX(1, spent), SPEC_MAX_TRIALS);
    if (completed && spent != search->spec->trials) /* another limit ended it, and would again */
        spec_lift_limits(search->spec);
    spec_set_trials(search->spec, trials);
    search_store_spec(scheduler, search);
    /* A short search gave each trial more cores. */
    return search_need(scheduler, search->spec, &search->need, error);
}

/* `search` may be NULL. */
static bool is_still_exiting(const Search *search, Error *error) {
    bool exiting = search && search_has_ended(search->record->state) && search->running > 0;
    if (exiting)
        error_set(error, ERROR_CONFLICT, "its trials are still exiting; try again in a moment");
    return exiting;
}

static bool can_resume(const Search *search, Error *error) {
    const SearchRecord *record = search->record;
    if (search_has_ended(record->state) && !record->prepared)
        return error_set(error, ERROR_CONFLICT,
                         "its data and model were never prepared; submit the spec again");
    if (is_still_exiting(search, error))
        return false;
    return !search->unfit || error_set(error, ERROR_CONFLICT, "%s", search->unfit);
}

/* What its end settled is open again. */
static void reopen(Scheduler *scheduler, Search *search) {
    search->record->forgiven = study_count(search->study);
    doubts_forgive(search->doubts);
    json_set(search->record->shown, "test", NULL);
    writes_unconfirmed(scheduler->update->writes, search->record->id,
                       search->spec->objective.maximize);
}

bool search_resume(Scheduler *scheduler, Search *search, Call *call, Error *error) {
    if (!can_resume(search, error) || !extend(scheduler, search, call->body, error))
        return false;
    g_autoptr(GPtrArray) works = works_of(search);
    for (guint i = 0; i < works->len; i++) {
        Work *work = works->pdata[i];
        if (work->record->state == TRIAL_PAUSED && work->record->suspended)
            work_set_state(scheduler, search, work, TRIAL_QUEUED);
    }
    if (search_has_ended(search->record->state))
        reopen(scheduler, search);
    if (!search->record->prepared)
        search_set_state(scheduler, search, SEARCH_PREPARING, NULL);
    else
        search_begin(scheduler, search);
    answer(scheduler, call, NULL);
    return true;
}

void search_call_off(Scheduler *scheduler, Search *search) {
    search_end(scheduler, search, SEARCH_CANCELLED, NULL);
    g_autoptr(GPtrArray) works = works_of(search);
    for (guint i = 0; i < works->len; i++)
        attempt_cancel(scheduler, search, works->pdata[i]);
    if (search->submitter)
        search_answer_submitter(scheduler, search);
}

bool search_cancel(Scheduler *scheduler, Search *search, Call *call, Error *error) {
    if (search_record_named(scheduler, call->search)->state != SEARCH_CANCELLED) {
        if (has_ended(scheduler, call, error))
            return false;
        search_call_off(scheduler, search);
    }
    answer(scheduler, call, NULL);
    return true;
}

bool search_remove(Scheduler *scheduler, Search *search, Call *call, Error *error) {
    SearchRecord *record = search_record_named(scheduler, call->search);
    if (is_still_exiting(search, error))
        return false;
    if (search && (search->running > 0 || record->state != SEARCH_PAUSED))
        return error_set(error, ERROR_CONFLICT,
                         "the search is still running; `fthpo cancel %s` ends it", record->name);
    if (search && search->submitter)
        search_answer_submitter(scheduler, search);
    if (search)
        search_unload(scheduler, search);
    forget(scheduler, record);
    answer(scheduler, call, NULL);
    return true;
}
