#include "trial-runner/model_folder.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "common/files.h"

static bool remove_named(const Job *job, const char *const *names, Error *error) {
    for (; *names; names++) {
        g_autofree char *path = job_path(job, *names);
        if (!path_remove(path, error))
            return false;
    }
    return true;
}

bool model_folder_discard(const Job *job, Error *error) {
    return remove_named(job, (const char *[]){"model", NULL}, error);
}

bool model_folder_reset(const Job *job, Error *error) {
    return job->from_epoch > 0 ||
           remove_named(job, (const char *[]){"model", "checkpoint", "output", NULL}, error);
}

/* A save that was cut short between its two renames has left the last whole one under `.old`. */
static bool undo_half_save(const Job *job, const char *name, Error *error) {
    g_autofree char *path = job_path(job, name);
    g_autofree char *old = g_strconcat(path, ".old", NULL),
                    *staged = g_strconcat(path, ".new", NULL);
    if (access(path, F_OK) != 0 && rename(old, path) != 0 && errno != ENOENT)
        return error_from_errno(error, "can't rename %s to %s", old, path);
    return path_remove(old, error) && path_remove(staged, error);
}

bool model_folder_settle(const Job *job, Error *error) {
    g_autofree char *model = job_path(job, "model");
    if (!undo_half_save(job, "model", error) || !undo_half_save(job, "checkpoint", error))
        return false;
    return !g_file_test(model, G_FILE_TEST_IS_DIR) ||
           (folder_sync(model, error) && path_sync(job->dir, error));
}
