/* One commit of a repository, in huggingface_hub's cache:
 *
 *   models--OWNER--NAME/refs/REVISION          the commit
 *                       blobs/ETAG             a file's content
 *                       snapshots/COMMIT/FILE  a link to its blob
 *                       .no_exist/COMMIT/FILE  the commit has no such file
 *                       trees/COMMIT.json      the commit's files; we only read it
 *   .locks/models--OWNER--NAME/ETAG.lock */
#pragma once

#include "trial-runner/finetune/hub/connection.h"

typedef struct Snapshot Snapshot;

/* The commit that the cache has for the revision; only without one is the Hub asked. The arguments
 * must outlive it. */
Snapshot *snapshot_open(HubConnection *connection, const char *cache, const char *repository,
                        const char *revision, Error *error);
void snapshot_free(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_free)

const char *snapshot_folder(const Snapshot *snapshot);
/* Afterwards the folder holds the file, unless the commit has none. */
bool snapshot_fetch(Snapshot *snapshot, const char *file, Error *error);
