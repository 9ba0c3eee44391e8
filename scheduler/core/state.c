#include "scheduler/core/state.h"

#include <math.h>

#include "scheduler/core/standing.h"
#include "storage/layout.h"

enum { MOST_WARNINGS = 50 };

static void free_work(void *data) {
    Work *work = data;
    trial_record_release(work->record);
    cJSON_Delete(work->progress);
    cJSON_Delete(work->unexplained);
    g_free(work->cause_detail);
    g_free(work);
}

static void free_search(void *data) {
    Search *search = data;
    search_reconsider(search);
    g_queue_clear(&search->queue);
    g_queue_clear(&search->asks);
    g_hash_table_unref(search->works);
    doubts_free(search->doubts);
    study_free(search->study);
    spec_free(search->spec);
    search_record_release(search->record);
    cJSON_Delete(search->insights);
    g_free(search->unfit);
    g_free(search);
}

Scheduler *scheduler_new(const SchedulerSetup *setup, Machine *machine) {
    Scheduler *scheduler = g_new0(Scheduler, 1);
    scheduler->setup = *setup;
    scheduler->machine = machine;
    scheduler->searches = g_ptr_array_new_with_free_func(free_search);
    scheduler->ended =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)search_record_release);
    scheduler->free_bytes = INT64_MAX;
    return scheduler;
}

void scheduler_free(Scheduler *scheduler) {
    g_ptr_array_unref(scheduler->searches);
    g_hash_table_unref(scheduler->ended);
    machine_free(scheduler->machine);
    g_free(scheduler);
}

Search *search_load(Scheduler *scheduler, SearchRecord *record, Spec *spec, const Json *prior) {
    Search *search = g_new0(Search, 1);
    search->record = g_rc_box_acquire(record);
    search->spec = spec;
    search->study = study_new(spec);
    search->doubts = doubts_new(&spec->space);
    search->works = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_work);
    JSON_EACH (params, prior)
        study_add_prior(search->study, params);
    g_hash_table_remove(scheduler->ended, record->name);
    g_ptr_array_add(scheduler->searches, search);
    return search;
}

void search_unload(Scheduler *scheduler, Search *search) {
    g_hash_table_replace(scheduler->ended, search->record->name, g_rc_box_acquire(search->record));
    g_ptr_array_remove(scheduler->searches, search);
}

Search *search_named(const Scheduler *scheduler, const char *name) {
    for (guint i = 0; i < scheduler->searches->len; i++) {
        Search *search = scheduler->searches->pdata[i];
        if (g_str_equal(search->record->name, name))
            return search;
    }
    return NULL;
}

Search *search_with_id(const Scheduler *scheduler, int64_t id) {
    for (guint i = 0; i < scheduler->searches->len; i++) {
        Search *search = scheduler->searches->pdata[i];
        if (search->record->id == id)
            return search;
    }
    return NULL;
}

SearchRecord *search_record_named(const Scheduler *scheduler, const char *name) {
    Search *search = search_named(scheduler, name);
    return search ? search->record : g_hash_table_lookup(scheduler->ended, name);
}

void search_save(Scheduler *scheduler, Search *search) {
    writes_search(scheduler->update->writes, search->record);
    search->saved_at = scheduler->now;
    search->changed = true;
}

void search_set_state(Scheduler *scheduler, Search *search, SearchState state,
                      const char *message) {
    SearchRecord *record = search->record;
    char *copy = g_strdup(message);
    g_free(record->message);
    record->message = copy;
    record->state = state;
    record->ended_at = search_has_ended(state) ? scheduler->now : NAN;
    search_reconsider(search);
    search_save(scheduler, search);
}

void search_reconsider(Search *search) {
    g_clear_pointer(&search->ready.params, cJSON_Delete);
    search->has_ready = search->waiting = false;
}

/* A malformed report is quoted, so one mistake reads differently in every trial. */
static bool says_the_same(const Json *warning, const char *kind, const char *message) {
    return g_str_equal(kind, "malformed_report")
               ? g_str_equal(json_string(warning, "kind", ""), kind)
               : g_str_equal(json_string(warning, "message", ""), message);
}

void search_warn(Scheduler *scheduler, Search *search, const char *kind, const char *message) {
    Json *warnings = json_get(search->record->shown, "warnings");
    int count = 0;
    JSON_EACH (warning, warnings)
        if (says_the_same(warning, kind, message) || ++count == MOST_WARNINGS)
            return;
    Json *warning = json_push(warnings, json_object());
    json_set_string(warning, "kind", kind);
    json_set_string(warning, "message", message);
    search_save(scheduler, search);
}

Work *work_add(Search *search, TrialRecord *record) {
    Work *work = g_new0(Work, 1);
    work->record = g_rc_box_acquire(record);
    g_hash_table_replace(search->works, &record->number, work);
    search->running += record->state == TRIAL_RUNNING;
    if (record->state == TRIAL_QUEUED)
        g_queue_push_tail(&search->queue, work);
    return work;
}

Work *work_numbered(const Search *search, int64_t number) {
    return g_hash_table_lookup(search->works, &number);
}

static int by_number(const void *a, const void *b) {
    int64_t first = (*(Work *const *)a)->record->number,
            second = (*(Work *const *)b)->record->number;
    return (first > second) - (first < second);
}

GPtrArray *works_of(const Search *search) {
    GPtrArray *works = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, search->works);
    for (void *work = NULL; g_hash_table_iter_next(&iterator, NULL, &work);)
        g_ptr_array_add(works, work);
    g_ptr_array_sort(works, by_number);
    return works;
}

void work_save(Scheduler *scheduler, Search *search, Work *work) {
    writes_trial(scheduler->update->writes, work->record);
    search->changed = true;
}

void work_set_state(Scheduler *scheduler, Search *search, Work *work, TrialState state) {
    TrialRecord *record = work->record;
    search->running += (state == TRIAL_RUNNING) - (record->state == TRIAL_RUNNING);
    if (record->state == TRIAL_QUEUED)
        g_queue_remove(&search->queue, work);
    if (state == TRIAL_QUEUED)
        g_queue_push_tail(&search->queue, work);
    record->state = state;
    record->suspended = record->suspended && state == TRIAL_PAUSED;
    standing_update(search, record);
    work_save(scheduler, search, work);
}

AttemptId work_attempt(const Work *work) {
    return (AttemptId){work->record->search, work->record->number, work->record->attempt};
}

bool search_is_external(const Search *search) {
    return search->spec->kind == SPEC_EXTERNAL;
}

bool work_is_on_cluster(const Search *search, const Work *work) {
    return search->spec->slurm && (work->record->number > 0 || search->record->prepared);
}

void act(Scheduler *scheduler, Action action) {
    g_array_append_val(scheduler->update->actions, action);
}

void answer(Scheduler *scheduler, Call *call, Json *document) {
    act(scheduler,
        (Action){ACTION_REPLY, .call = call, .document = document ? document : json_object()});
}

void refuse(Scheduler *scheduler, Call *call, const Error *error) {
    act(scheduler, (Action){ACTION_REPLY, .call = call, .error = g_memdup2(error, sizeof *error)});
}

void delete_trial_folder(Scheduler *scheduler, const Search *search, int64_t number,
                         const char *folder) {
    g_autofree char *trial = trial_folder(scheduler->setup.home, search->record->name, number);
    act(scheduler, (Action){ACTION_DELETE, .text = g_build_filename(trial, folder, NULL)});
}
