#include "scheduler/core/job.h"

#include <inttypes.h>
#include <math.h>

#include "search/command.h"
#include "search/standings.h"
#include "storage/layout.h"

static void set_formatted(Json *object, const char *key, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
static void set_formatted(Json *object, const char *key, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_set_string(object, key, text);
}

static const char *kind_of(const Search *search, const TrialRecord *trial) {
    if (trial->number == 0)
        return search->record->prepared ? "score" : "prepare";
    return search->spec->kind == SPEC_FINETUNE ? "train" : "command";
}

static void set_visible_gpus(Json *env, const Json *grant) {
    g_autoptr(GString) uuids = g_string_new(NULL);
    JSON_EACH (uuid, json_get(grant, "gpus"))
        g_string_append_printf(uuids, "%s%s", uuids->len ? "," : "", uuid->valuestring);
    json_set_string(env, "CUDA_VISIBLE_DEVICES", uuids->str);
}

static bool has_own_cores(const Scheduler *scheduler, const TrialRecord *trial) {
    return json_get(trial->grant, "cores") && !scheduler->machine->never_pin;
}

static Json *environment(const Scheduler *scheduler, const Search *search, const Work *work,
                         const char *folder) {
    const TrialRecord *trial = work->record;
    const Spec *spec = search->spec;
    Json *env = json_object();
    g_autofree char *params = json_print(trial->params);
    json_set_string(env, "FTHPO_PARAMS", params);
    json_set_string(env, "FTHPO_TRIAL_DIR", folder);
    set_formatted(env, "FTHPO_SEED", "%" PRId64, trial->seed);
    if (!work_is_on_cluster(search, work))
        set_visible_gpus(env, trial->grant);
    /* Threads that spin while they wait would take the time from whoever shares their cores. */
    if (spec->kind == SPEC_FINETUNE && !work_is_on_cluster(search, work) &&
        !has_own_cores(scheduler, trial))
        json_set_string(env, "OMP_WAIT_POLICY", "passive");
    if (spec->evaluations)
        set_formatted(env, "FTHPO_EVALUATIONS", "%" PRId64, spec->evaluations);
    if (spec->kind == SPEC_COMMAND && command_sets_trainer(spec))
        json_set_string(env, "FTHPO_APPLY_PARAMS", "1");
    if (trial->from_epoch > 0 && json_int(trial->facts, "micro_batch", 0) > 0)
        set_formatted(env, "FTHPO_MICRO_BATCH", "%" PRId64,
                      json_int(trial->facts, "micro_batch", 0));
    if (g_str_equal(kind_of(search, trial), "score")) {
        g_autofree char *winner = trial_folder(scheduler->setup.home, search->record->name,
                                               standings_winner(search->study));
        set_formatted(env, "FTHPO_MODEL_DIR", "%s/model", winner);
    }
    return env;
}

static void add_best_so_far(Json *job, const Search *search, const TrialRecord *record) {
    const Trial *trial = study_trial(search->study, (int)record->number);
    double best = NAN;
    for (int i = 0; i < trial->points && trial->curve[i].epoch <= record->from_epoch; i++)
        best = (search->spec->objective.maximize ? fmax : fmin)(best, trial->curve[i].value);
    if (!isnan(best))
        json_set_number(job, "best", best);
}

static void add_program(Json *job, const Scheduler *scheduler, const Search *search,
                        const Work *work) {
    const TrialRecord *trial = work->record;
    g_autofree char *root = search_folder(scheduler->setup.home, search->record->name);
    g_autofree char *folder =
        trial_folder(scheduler->setup.home, search->record->name, trial->number);
    const char *trainer[] = {scheduler->setup.trainer, kind_of(search, trial), root};
    json_set_string(job, "kind", kind_of(search, trial));
    json_add(job, "argv",
             search->spec->kind == SPEC_COMMAND
                 ? command_argv(search->spec, trial->params, folder, trial->seed)
                 : cJSON_CreateStringArray(trainer, G_N_ELEMENTS(trainer)));
    json_set_string(job, "workdir", search->spec->workdir);
    json_set_string(job, "dir", folder);
    set_formatted(job, "env_file", "%s/env.json", root);
    json_add(job, "env", environment(scheduler, search, work, folder));
}

static Json *job_of(const Scheduler *scheduler, const Search *search, const Work *work) {
    const TrialRecord *trial = work->record;
    g_autofree char *token = attempt_token(scheduler->setup.secret, work_attempt(work));
    g_autofree char *mark = attempt_mark(scheduler->setup.secret, work_attempt(work));
    Json *job = json_object();
    set_formatted(job, "url_file", "%s/url", scheduler->setup.home);
    set_formatted(job, "path", "/api/v1/searches/%s/trials/%" PRId64, search->record->name,
                  trial->number);
    json_set_number(job, "attempt", (double)trial->attempt);
    json_set_string(job, "token", token);
    json_set_string(job, "mark", mark);
    add_program(job, scheduler, search, work);
    if (has_own_cores(scheduler, trial))
        json_add(job, "cpus", json_copy(json_get(trial->grant, "cores")));
    json_set_number(job, "threads", (double)trial->threads);
    json_set_number(job, "from_epoch", trial->from_epoch);
    if (search->spec->objective.metric)
        json_add(job, "objective", spec_objective_json(search->spec));
    if (trial->number == 0)
        return job;
    /* The limit is the trial's, so what it trained before a pause counts. */
    double used_s = trial->from_epoch > 0 ? trial->elapsed_s : 0;
    if (search->spec->timeout_s > 0)
        json_set_number(job, "timeout_s", fmax(search->spec->timeout_s - used_s, 0.001));
    add_best_so_far(job, search, trial);
    return job;
}

/* The spec's block, with what each job takes. */
static Json *cluster_request(const Search *search) {
    Json *request = json_copy(search->spec->slurm);
    json_set_number(request, "cpus", (double)search->spec->cpus);
    json_set_number(request, "gpus", search->need.gpus);
    return request;
}

Action job_action(const Scheduler *scheduler, const Search *search, const Work *work,
                  ActionKind kind) {
    bool cluster = work_is_on_cluster(search, work) && kind != ACTION_RECOVER;
    return (Action){kind, .attempt = work_attempt(work),
                    .document = job_of(scheduler, search, work),
                    .slurm = cluster ? cluster_request(search) : NULL};
}
