/* One attempt at a trial, as the daemon describes it in job.json (docs/protocols.md). */
#pragma once

#include "common/json.h"

/* The strings point into `source`. */
typedef struct {
    Json *source;
    char *file;
    char **argv;
    const char *url_file, *api_path, *token, *mark, *workdir, *dir, *env_file;
    const char *metric; /* the objective's name; NULL for the search's own work */
    bool is_command;    /* the user's program, not one of ours */
    bool maximize, over_last;
    int attempt, threads;
    double timeout_s; /* infinite without a limit */
    double from_epoch;
    double best; /* NaN where there is none */
} Job;

Job *job_read(const char *file, Error *error);
/* Owns `source`. `file` is what job_is_withdrawn watches. */
Job *job_from_json(Json *source, const char *file, Error *error);
void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

/* A path in the trial's folder, for the caller to free. */
char *job_path(const Job *job, const char *name);
/* True once job.json is gone: the search was deleted, and nobody waits for this attempt. */
bool job_is_withdrawn(const Job *job);
