/* Downloads one file into the cache's blobs/, under huggingface_hub's lock. It resumes what an
 * earlier try left, and a blob gets its name only once it is checked and synced. */
#pragma once

#include "trial-runner/finetune/hub/connection.h"

typedef struct {
    const char *url_path;
    const HubReply *head; /* what the Hub said of the file */
    const char *path;
    const char *lock_path;
} Blob;

/* Does nothing where the blob is there. The folders of both paths must exist. */
bool blob_download(HubConnection *connection, const Blob *blob, Error *error);

bool is_hex_digest(const char *text, size_t length);
