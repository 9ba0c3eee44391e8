/* A real daemon in the test's own home, and its API. Add service_dep to use it. */
#pragma once

#include "tests/support/support.h"

typedef struct {
    long status;
    const char *text;
    Json *json; /* NULL where the body isn't JSON */
} Reply;

/* Starts `fthpo serve` on a free port with these further arguments, and returns its process id once
 * it listens. A test that only runs `fthpo` commands needn't call it. */
int daemon_start(const char *arguments);
/* Signals the daemon that daemon_start gave, waits for it, and returns its exit status. */
int daemon_stop(int pid, int signal);

/* A call under /api/v1 with the owner's token; `body` may be NULL. */
Reply api(const char *method, const char *path, const char *body);
Reply api_as(const char *token, const char *method, const char *path, const char *body);
/* These fail the test unless the status is below 300. */
Json *api_get(const char *path_format, ...) G_GNUC_PRINTF(1, 2);
Json *api_post(const char *path, const char *body);

/* Posts a spec, with the scratch folder as its workdir and the test's environment. */
Json *submit(const char *spec);
/* Returns the search once it has ended and none of its trials runs. */
Json *search_ended(const char *name);
Json *trial_of(const char *search, int number);
int count_of(const Json *search, const char *state);

/* A member by a path such as "best.params.lr" or "failures.0.kind"; NULL where there is none. */
Json *at(const Json *value, const char *path);
/* These fail the test where the member has another type. */
const char *text_at(const Json *value, const char *path);
double number_at(const Json *value, const char *path);
