#include "trial-runner/model_folder.h"

#include "common/files.h"

static bool remove_named(const Job *job, const char *name, Error *error) {
    g_autofree char *path = job_path(job, name);
    return path_remove(path, error);
}

bool model_folder_discard(const Job *job, Error *error) {
    return remove_named(job, "model", error);
}

bool model_folder_reset(const Job *job, Error *error) {
    static const char *const NAMES[] = {"model", "checkpoint", "output"};
    for (size_t i = 0; job->from_epoch == 0 && i < G_N_ELEMENTS(NAMES); i++)
        if (!remove_named(job, NAMES[i], error))
            return false;
    return true;
}

bool model_folder_sync(const Job *job, Error *error) {
    g_autofree char *model = job_path(job, "model");
    return !g_file_test(model, G_FILE_TEST_IS_DIR) ||
           (folder_sync(model, error) && path_sync(job->dir, error));
}
