#include "trial-runner/environment.h"

#include <stdlib.h>
#include <string.h>

#include "common/paths.h"

static const char *const THREAD_VARIABLES[] = {
    "OMP_NUM_THREADS",     "MKL_NUM_THREADS",   "OPENBLAS_NUM_THREADS",
    "NUMEXPR_NUM_THREADS", "RAYON_NUM_THREADS",
};

/* The owner's token, and what a submitter that is itself a trial would pass down by accident. */
static const char *const WITHHELD[] = {
    "FTHPO_TOKEN",       "FTHPO_APPLY_PARAMS", "FTHPO_EVALUATIONS",
    "FTHPO_MICRO_BATCH", "FTHPO_MODEL_DIR",    "FTHPO_OBJECTIVE",
};

static void set(GHashTable *variables, const char *name, const char *value) {
    g_hash_table_insert(variables, g_strdup(name), g_strdup(value));
}

static void set_default(GHashTable *variables, const char *name, const char *value) {
    if (!g_hash_table_contains(variables, name))
        set(variables, name, value);
}

static void set_number(GHashTable *variables, const char *name, double value) {
    char text[NUMBER_TEXT_SIZE];
    set(variables, name, number_text(value, text));
}

static void set_members(GHashTable *variables, const Json *object) {
    JSON_EACH (member, object)
        if (member->string && cJSON_IsString(member))
            set(variables, member->string, member->valuestring);
}

static void inherit(GHashTable *variables, const char *prefix) {
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, prefix))
            set(variables, *name, g_getenv(*name));
}

static bool set_base(GHashTable *variables, const Job *job, Error *error) {
    g_autoptr(Json) submitted = job->env_file ? json_read_file(job->env_file, error) : NULL;
    if (job->env_file && !submitted)
        return error_prefix(error, "can't read the submitter's environment");
    if (json_first(submitted))
        set_members(variables, submitted);
    else
        inherit(variables, "");
    for (size_t i = 0; i < G_N_ELEMENTS(WITHHELD); i++)
        g_hash_table_remove(variables, WITHHELD[i]);
    return true;
}

/* Under Slurm the allocation is described in the runner's own environment. */
static void set_allocation(GHashTable *variables, const Job *job) {
    if (json_get(json_get(job->source, "env"), "CUDA_VISIBLE_DEVICES"))
        return;
    g_hash_table_remove(variables, "CUDA_VISIBLE_DEVICES");
    inherit(variables, "SLURM");
    inherit(variables, "CUDA_VISIBLE_DEVICES");
}

/* A user may ask their own program for fewer threads than the trial has, but not for more. */
static void set_threads(GHashTable *variables, const Job *job) {
    for (size_t i = 0; i < G_N_ELEMENTS(THREAD_VARIABLES); i++) {
        const char *given = g_hash_table_lookup(variables, THREAD_VARIABLES[i]);
        long asked = given && job->is_command ? strtol(given, NULL, 10) : 0;
        if (asked < 1 || asked > job->threads)
            set_number(variables, THREAD_VARIABLES[i], job->threads);
    }
    set_number(variables, "FTHPO_THREADS", job->threads);
}

static void set_python(GHashTable *variables) {
    const char *given = g_hash_table_lookup(variables, "PYTHONPATH");
    g_autofree char *hook = shipped_path("python");
    g_autofree char *path = g_strjoin(":", hook, given && *given ? given : NULL, NULL);
    set(variables, "PYTHONPATH", path);
    set(variables, "PYTHONUNBUFFERED", "1");
    set_default(variables, "PYTHONFAULTHANDLER", "1");
    /* Otherwise list(set(labels)) has another order in every trial, and after every pause. */
    set_default(variables, "PYTHONHASHSEED", "0");
    set_default(variables, "HYDRA_FULL_ERROR", "1");
}

static void set_attempt(GHashTable *variables, const Job *job, const char *socket_name) {
    set(variables, "PWD", job->workdir);
    set(variables, "FTHPO_SOCKET", socket_name);
    set(variables, MARK_VARIABLE, job->mark);
    set_number(variables, "FTHPO_FROM_EPOCH", job->from_epoch);
    if (!job->metric)
        return;
    set(variables, "FTHPO_OBJECTIVE", job->metric);
    set(variables, "FTHPO_DIRECTION", job->maximize ? "maximize" : "minimize");
    set(variables, "FTHPO_OVER", job->over_last ? "last" : "best");
}

static char **flatten(GHashTable *variables) {
    char **list = g_new0(char *, g_hash_table_size(variables) + 1), **next = list;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, variables);
    for (void *name = NULL, *value = NULL; g_hash_table_iter_next(&iterator, &name, &value);)
        *next++ = g_strconcat(name, "=", value, NULL);
    return list;
}

char **environment_build(const Job *job, const char *socket_name, Error *error) {
    g_autoptr(GHashTable) variables =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (!set_base(variables, job, error))
        return NULL;
    set_allocation(variables, job);
    set_members(variables, json_get(job->source, "env"));
    set_threads(variables, job);
    if (job->is_command)
        set_python(variables);
    set_attempt(variables, job, socket_name);
    return flatten(variables);
}
