/* Finds a model's folder: the user's own, or a snapshot in the Hugging Face cache, which is shared
 * with huggingface_hub. Only missing files are downloaded, and a cached model needs no network. */
#pragma once

#include <stdint.h>

#include "common/error.h"

/* Called a few times a second while a file downloads or another process holds it. `total_bytes` is
 * 0 where it isn't known. */
typedef void HubProgress(const char *file, int64_t done_bytes, int64_t total_bytes, void *context);

typedef struct {
    const char *model;     /* a folder, or a Hub name with an optional @revision */
    const char *workdir;   /* what a relative folder starts from */
    bool weights;          /* false asks for config.json and the tokenizer's files alone */
    HubProgress *progress; /* may be NULL */
    void *context;
} HubRequest;

/* The absolute path of a folder that holds what was asked for; the caller frees it. Asking again
 * with `weights` gives the same folder.
 *
 * A missing, private or gated model is ERROR_INPUT in the field "model". Where the Hub is needed
 * and doesn't answer, or HF_HUB_OFFLINE is set, the error is ERROR_UNAVAILABLE and its message
 * holds "can't reach the Hugging Face Hub". */
char *hub_fetch(const HubRequest *request, Error *error);
