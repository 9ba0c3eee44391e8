#include "scheduler/core/restore.h"

#include "scheduler/core/job.h"
#include "scheduler/core/searches.h"
#include "scheduler/core/standing.h"
#include "storage/stored.h"

typedef struct {
    Scheduler *scheduler;
    Search *search;
    bool damaged;
} Restoring;

static bool restore_history(Search *search, TrialRecord *record, const GArray *curve) {
    int number = (int)record->number;
    if (study_add(search->study, record->params, (int)record->repeats) != number)
        return false;
    for (guint i = 0; i < curve->len; i++) {
        const CurvePoint *point = &g_array_index(curve, CurvePoint, i);
        study_report(search->study, number, point->epoch, point->value);
        doubts_note_progress(search->doubts, point->epoch);
    }
    standing_update(search, record);
    if (record->state == TRIAL_FAILED && record->number > search->record->forgiven)
        doubts_note_failure(search->doubts, record);
    return true;
}

static void restore_trial(void *context, TrialRecord *record, const GArray *curve) {
    Restoring *restoring = context;
    if (record->number > 0 && !restore_history(restoring->search, record, curve))
        restoring->damaged = true;
    if (restoring->damaged || record->state > TRIAL_PAUSED)
        return;
    Work *work = work_add(restoring->search, record);
    work->heard_at = work->saved_at = restoring->scheduler->now;
    if (record->grant)
        machine_take(restoring->scheduler->machine, record->grant);
}

static Search *load(Scheduler *scheduler, Store *store, SearchRecord *record, Error *error) {
    g_autofree char *text = json_print(record->spec);
    Spec *spec = spec_parse(&(SpecSource){.text = text, .length = -1}, error);
    if (!spec)
        return NULL;
    Error unfit;
    /* The earlier search may have been removed since; then this one goes on without it. */
    g_autoptr(Json) prior =
        spec->start_search ? stored_best_params(store, spec->start_search, &unfit) : NULL;
    Restoring restoring = {scheduler, search_load(scheduler, record, spec, prior)};
    if (!search_need(scheduler, spec, &restoring.search->need, &unfit))
        restoring.search->unfit = g_strdup(unfit.message);
    if (stored_trials(store, record->id, restore_trial, &restoring, error) &&
        (!restoring.damaged ||
         error_set(error, ERROR_SYSTEM, "its stored trials don't fit its space")))
        return restoring.search;
    search_unload(scheduler, restoring.search);
    return NULL;
}

static void carry_on(Scheduler *scheduler, Search *search) {
    SearchRecord *record = search->record;
    if (search->unfit && !search_has_ended(record->state))
        search_set_state(scheduler, search, SEARCH_PAUSED, search->unfit);
    if (record->is_check && !search_has_ended(record->state))
        search_call_off(scheduler, search);
    g_autoptr(GPtrArray) works = works_of(search);
    for (guint i = 0; i < works->len && !search_is_external(search); i++) {
        const Work *work = works->pdata[i];
        if (work->record->state != TRIAL_RUNNING)
            continue;
        act(scheduler, job_action(scheduler, search, work, ACTION_ADOPT));
        if (work->record->cancelling)
            act(scheduler, (Action){ACTION_STOP, .attempt = work_attempt(work)});
    }
}

/* One search that this version can't run must not keep the daemon, or its own results, from the
 * user. */
static void give_up(Scheduler *scheduler, SearchRecord *record, const Error *cause) {
    g_free(record->message);
    record->message = g_strconcat("it can't go on, so submit it again: ", cause->message, NULL);
    record->state = SEARCH_FAILED;
    record->ended_at = scheduler->now;
    writes_search(scheduler->update->writes, record);
    writes_cancel_trials(scheduler->update->writes, record->id);
    g_hash_table_replace(scheduler->ended, record->name, g_rc_box_acquire(record));
}

bool restore_all(Scheduler *scheduler, Store *store, double now, Update *update, Error *error) {
    g_autoptr(GPtrArray) records = stored_searches(store, error);
    scheduler->now = now;
    scheduler->update = update;
    for (guint i = 0; records && i < records->len; i++) {
        SearchRecord *record = records->pdata[i];
        bool running = false;
        scheduler->last_id = record->id;
        if (!stored_has_running(store, record->id, &running, error))
            return false;
        if (search_has_ended(record->state) && !running) {
            g_hash_table_replace(scheduler->ended, record->name, g_rc_box_acquire(record));
            continue;
        }
        Search *search = load(scheduler, store, record, error);
        if (search)
            carry_on(scheduler, search);
        else if (error->kind == ERROR_UNAVAILABLE)
            return error_prefix(error, "can't restore the search '%s'", record->name);
        else
            give_up(scheduler, record, error);
    }
    return records != NULL;
}

bool restore_ended(Scheduler *scheduler, Store *store, const char *name, Error *error) {
    SearchRecord *record = g_hash_table_lookup(scheduler->ended, name);
    return !record || load(scheduler, store, record, error);
}
