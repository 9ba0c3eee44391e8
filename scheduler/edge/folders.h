/* Makes and deletes searches' folders. Deleting is a rename into the trash, which a worker thread
 * empties, so the loop never waits on gigabytes and the name is free at once. */
#pragma once

#include <uv.h>

#include "scheduler/core/step.h"

typedef struct {
    uv_work_t work;
    uv_loop_t *loop;
    char *trash;
    gint64 next_name;
    bool emptying, refilled;
} Folders;

/* Also empties what an earlier daemon left in the trash. */
bool folders_open(Folders *folders, uv_loop_t *loop, const char *home, Error *error);
/* Only once the loop has ended. */
void folders_close(Folders *folders);

bool folders_make(Folders *folders, const NewFolder *folder, Error *error);
void folders_delete(Folders *folders, const char *path);
/* Makes the trial's folder and its job.json, and returns that file's path. */
char *folders_write_job(const Json *job, Error *error);
