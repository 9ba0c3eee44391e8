/* The Hugging Face settings in the environment, with huggingface_hub's names and defaults. */
#pragma once

#include <stdbool.h>

typedef struct {
    char *endpoint; /* with no slash at its end */
    char *cache;
    char *token;     /* NULL without one */
    char *ca_bundle; /* NULL for the system's */
    bool offline;
    long answer_timeout_s, stall_timeout_s;
} HubEnvironment;

/* Relative paths start from `workdir`. */
HubEnvironment hub_environment_read(const char *workdir);
void hub_environment_clear(HubEnvironment *environment);

/* A user_path, made absolute and without . or .. in it. The caller frees it. */
char *hub_absolute_path(const char *path, const char *workdir);
