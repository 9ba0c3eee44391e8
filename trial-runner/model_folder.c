#include "trial-runner/model_folder.h"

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

bool model_folder_settle(const Job *job, Error *error) {
    static const char *const HALF_DONE[] = {"model.new", "model.old", "checkpoint.new", NULL};
    g_autofree char *model = job_path(job, "model");
    if (!remove_named(job, HALF_DONE, error))
        return false;
    return !g_file_test(model, G_FILE_TEST_IS_DIR) ||
           (folder_sync(model, error) && path_sync(job->dir, error));
}
