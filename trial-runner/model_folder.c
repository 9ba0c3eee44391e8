#include "trial-runner/model_folder.h"

#include "common/files.h"

bool model_folder_discard(const Job *job, Error *error) {
    g_autofree char *model = job_path(job, "model");
    return path_remove(model, error);
}

bool model_folder_reset(const Job *job, Error *error) {
    g_autofree char *checkpoint = job_path(job, "checkpoint");
    return job->from_epoch > 0 ||
           (model_folder_discard(job, error) && path_remove(checkpoint, error));
}

bool model_folder_sync(const Job *job, Error *error) {
    g_autofree char *model = job_path(job, "model");
    return !g_file_test(model, G_FILE_TEST_IS_DIR) ||
           (folder_sync(model, error) && path_sync(job->dir, error));
}
