#include "trial-runner/job.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

static char **words_of(const Json *list) {
    GPtrArray *words = g_ptr_array_new();
    JSON_EACH (word, list)
        if (cJSON_IsString(word))
            g_ptr_array_add(words, g_strdup(word->valuestring));
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, false);
}

static Job *job_new(Json *source, const char *file) {
    const Json *objective = json_get(source, "objective");
    Job *job = g_new(Job, 1);
    *job = (Job){
        .source = source,
        .file = g_canonicalize_filename(file, NULL),
        .argv = words_of(json_get(source, "argv")),
        .url_file = json_string(source, "url_file", ""),
        .api_path = json_string(source, "path", ""),
        .token = json_string(source, "token", ""),
        .mark = json_string(source, "mark", ""),
        .workdir = json_string(source, "workdir", "."),
        .dir = json_string(source, "dir", ""),
        .env_file = json_string(source, "env_file", NULL),
        .metric = json_string(objective, "metric", NULL),
        .is_command = g_str_equal(json_string(source, "kind", "command"), "command"),
        .maximize = g_str_equal(json_string(objective, "direction", ""), "maximize"),
        .over_last = g_str_equal(json_string(objective, "over", ""), "last"),
        .attempt = (int)json_int(source, "attempt", 1),
        .threads = (int)json_int(source, "threads", 1),
        .timeout_s = json_number(source, "timeout_s", INFINITY),
        .from_epoch = json_number(source, "from_epoch", 0),
        .best = json_number(source, "best", NAN),
    };
    return job;
}

Job *job_from_json(Json *source, const char *file, Error *error) {
    g_autoptr(Job) job = job_new(source, file);
    if (job->argv[0] && *job->dir && *job->mark)
        return g_steal_pointer(&job);
    error_set(error, ERROR_INPUT, "%s is not a job: it needs argv, dir and mark", file);
    return NULL;
}

Job *job_read(const char *file, Error *error) {
    Json *source = json_read_file(file, error);
    return source ? job_from_json(source, file, error) : NULL;
}

void job_free(Job *job) {
    if (!job)
        return;
    cJSON_Delete(job->source);
    g_strfreev(job->argv);
    g_free(job->file);
    g_free(job);
}

char *job_path(const Job *job, const char *name) {
    return g_build_filename(job->dir, name, NULL);
}

bool job_is_withdrawn(const Job *job) {
    return access(job->file, F_OK) != 0 && errno == ENOENT;
}
