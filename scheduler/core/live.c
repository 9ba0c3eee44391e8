#include "scheduler/core/live.h"

#include <math.h>

#include "scheduler/core/gpu_health.h"
#include "scheduler/core/standing.h"
#include "search/insight.h"
#include "search/standings.h"

/* Insights read the whole history, so a large search's are refreshed less often. */
enum { TRIALS_PER_SECOND_OF_AGE = 2000 };
#define LEAST_FRACTION_TO_ESTIMATE 0.002

static const char low_disk[] = "the disk that holds FTHPO_HOME is nearly full, so no trial starts "
                               "until there is room";

static const char *const shortage_messages[] = {
    [SHORT_OF_CORES] = "waiting for cores that other searches' trials hold",
    [SHORT_OF_GPUS] = "waiting for GPUs that other searches' trials hold",
    [SHORT_OF_USABLE_GPUS] =
        "waiting for a GPU: other programs hold the cards' memory, or they are "
        "set aside; `fthpo status` lists them",
};

static const char *waiting_message(const Scheduler *scheduler, const Search *search) {
    if (search->record->state != SEARCH_RUNNING || search_is_external(search))
        return NULL;
    if (work_numbered(search, 0))
        return "scoring the winner on the test file";
    if (scheduler->free_bytes < LOW_DISK_BYTES)
        return low_disk;
    return search->running == 0 ? shortage_messages[search->shortage] : NULL;
}

/* The epochs that running trials have trained since they last reported. */
static double unreported_epochs(const Search *search, double *length) {
    double epochs = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, search->works);
    for (Work *work = NULL; g_hash_table_iter_next(&iterator, NULL, (void **)&work);) {
        const TrialRecord *trial = work->record;
        double steps = json_number(work->progress, "steps", 0);
        if (trial->state != TRIAL_RUNNING || trial->number == 0 || steps <= 0)
            continue;
        *length = trial->length > 0 ? trial->length : *length;
        epochs += fmax(0, json_number(work->progress, "step", 0) / steps * *length -
                              trial->verdict_epoch);
    }
    return epochs;
}

static double fraction_done(Search *search) {
    study_set_elapsed(search->study, search->record->elapsed_s);
    double fraction = insight_fraction_done(search->study), length = 1;
    double trained = insight_epochs_trained(search->study),
           more = unreported_epochs(search, &length);
    if (trained > 0 && search->spec->max_time_s == 0)
        return fmin(1, fraction * (trained + more) / trained);
    if (trained == 0 && search->spec->trials > 0)
        return fmax(fraction, more / length / spec_most_settings(search->spec));
    return fraction;
}

static void add_progress(Search *search, Json *progress) {
    const Work *own = work_numbered(search, 0);
    if (!search->record->prepared) {
        json_merge(progress, own ? own->progress : NULL);
        return;
    }
    double fraction = fraction_done(search);
    json_set(progress, "fraction", json_optional_number(fraction));
    if (fraction >= LEAST_FRACTION_TO_ESTIMATE && search->record->state == SEARCH_RUNNING)
        json_set_number(progress, "seconds_left",
                        round(search->record->elapsed_s * (1 - fraction) / fraction));
}

static void refresh_insights(const Scheduler *scheduler, Search *search) {
    double allowed_age_s = floor((double)study_count(search->study) / TRIALS_PER_SECOND_OF_AGE);
    if (search->insights &&
        (!search->insights_are_stale || fabs(scheduler->now - search->insights_at) < allowed_age_s))
        return;
    cJSON_Delete(search->insights);
    search->insights = standing_insights(search);
    search->insights_at = scheduler->now;
    search->insights_are_stale = false;
}

void live_search(Scheduler *scheduler, const char *name, const char *held, Json *shown) {
    Search *search = search_named(scheduler, name);
    if (search) {
        const char *message = held ? held : waiting_message(scheduler, search);
        if (message)
            json_set_string(shown, "message", message);
        json_set_number(shown, "elapsed_s", search->record->elapsed_s);
        add_progress(search, json_get(shown, "progress"));
        refresh_insights(scheduler, search);
        json_merge(shown, search->insights);
    }
    /* Findings follow from the history and may pass; noted warnings stay. Users see one list. */
    g_autoptr(Json) findings = json_take(shown, "findings");
    JSON_EACH (finding, findings)
        json_push(json_get(shown, "warnings"), json_copy(finding));
}

AttemptId live_trial(Scheduler *scheduler, const char *search, Json *shown) {
    const Search *loaded = search_named(scheduler, search);
    const Work *work = loaded ? work_numbered(loaded, json_int(shown, "number", -1)) : NULL;
    if (!work || work->record->state != TRIAL_RUNNING)
        return (AttemptId){0};
    json_set(shown, "progress", json_copy(work->progress));
    json_set_number(shown, "elapsed_s",
                    work->record->elapsed_s + fmax(0, scheduler->now - work->record->attempt_at));
    return work_attempt(work);
}

int64_t live_rank(const Scheduler *scheduler, const char *search, int64_t number) {
    const Search *loaded = search_named(scheduler, search);
    bool known = loaded && number >= 1 && number <= study_count(loaded->study);
    return known ? standings_rank(loaded->study, (int)number) : 0;
}

static Json *gpu_json(const Gpu *gpu, double now) {
    Json *shown = json_object();
    json_set_number(shown, "index", gpu->reading.index);
    json_set_string(shown, "uuid", gpu->reading.uuid);
    json_set_string(shown, "name", gpu->reading.name);
    json_set_number(shown, "memory_mib", (double)gpu->reading.memory_mib);
    json_set_number(shown, "memory_used_mib", (double)gpu->reading.memory_used_mib);
    json_set_number(shown, "share_used", (double)gpu->share_used / WHOLE_GPU);
    json_add(shown, "trials", json_array());
    json_set_string(shown, "note", gpu_trouble(gpu, now));
    return shown;
}

static void add_gpu_trials(const Search *search, Json *gpus) {
    g_autoptr(GPtrArray) works = works_of(search);
    for (guint i = 0; i < works->len; i++) {
        const TrialRecord *record = ((Work *)works->pdata[i])->record;
        JSON_EACH (uuid, json_get(record->grant, "gpus"))
            JSON_EACH (gpu, gpus) {
                if (!g_str_equal(json_string(gpu, "uuid", ""), uuid->valuestring))
                    continue;
                Json *trial = json_push(json_get(gpu, "trials"), json_object());
                json_set_string(trial, "search", search->record->name);
                json_set_number(trial, "trial", (double)record->number);
            }
    }
}

Json *live_machine(Scheduler *scheduler, const char *held) {
    const Machine *machine = scheduler->machine;
    Json *shown = json_object();
    json_set_number(shown, "slots", machine_capacity(machine));
    json_set_number(shown, "running", machine->running);
    json_set_number(shown, "cores", machine->cores->len);
    json_set_number(shown, "free_cores", machine_free_cores(machine));
    json_set_string(shown, "held",
                    held || scheduler->free_bytes >= LOW_DISK_BYTES ? held : low_disk);
    Json *gpus = json_add(shown, "gpus", json_array());
    for (guint i = 0; i < machine->gpus->len; i++)
        json_push(gpus, gpu_json(&g_array_index(machine->gpus, Gpu, i), scheduler->now));
    for (guint i = 0; i < scheduler->searches->len; i++)
        add_gpu_trials(scheduler->searches->pdata[i], gpus);
    return shown;
}

bool live_is_busy(const Scheduler *scheduler) {
    for (guint i = 0; i < scheduler->searches->len; i++) {
        const Search *search = scheduler->searches->pdata[i];
        if (search->running > 0 || search->record->state != SEARCH_PAUSED)
            return true;
    }
    return false;
}
