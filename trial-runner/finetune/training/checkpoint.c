#include "trial-runner/finetune/training/checkpoint.h"

#include <glib/gstdio.h>
#include <stdio.h>

#include "common/files.h"
#include "trial-runner/finetune/models/device.h"

#define STATE_FILE "state.json"
#define TENSORS_FILE "tensors.bin"

/* Saving and restoring are one walk over the same bytes, in either direction. */
typedef struct {
    Kernels *kernels;
    const char *path;
    FILE *file;
    bool saving;
    Error *error;
} Transfer;

static bool move_bytes(const Transfer *transfer, void *host, size_t bytes) {
    size_t moved = transfer->saving ? fwrite(host, 1, bytes, transfer->file)
                                    : fread(host, 1, bytes, transfer->file);
    return moved == bytes || error_from_errno(transfer->error, "can't %s %s",
                                              transfer->saving ? "write" : "read", transfer->path);
}

/* Moves `rows` rows, or with `states` only those that have had a gradient. */
static bool move_rows(const Transfer *transfer, void *device, size_t rows, size_t row_bytes,
                      const uint8_t *states) {
    g_auto(HostView) view = host_view_blank(transfer->kernels, device, rows * row_bytes);
    if ((transfer->saving || states) && !host_view_fetch(&view, transfer->error))
        return false;
    for (size_t row = 0; row < rows; row++)
        if ((!states || states[row] != ROW_UNTOUCHED) &&
            !move_bytes(transfer, (char *)view.host + row * row_bytes, row_bytes))
            return false;
    if (!transfer->saving)
        host_view_commit(&view);
    return true;
}

static bool move_segment(const Transfer *transfer, const AdamW *adamw, const Segment *segment) {
    size_t rows = segment->row_states ? segment->count / segment->row_width : 1;
    size_t row_bytes = segment->count / rows * sizeof(float);
    g_autofree uint8_t *states = segment->row_states ? g_malloc(rows) : NULL;
    if (states &&
        !(move_rows(transfer, segment->row_states, 1, rows, NULL) &&
          device_download(transfer->kernels, states, segment->row_states, rows, transfer->error)))
        return false;
    return move_rows(transfer, adamw->parameters + segment->offset, rows, row_bytes,
                     segment->weight_decay > 0 ? NULL : states) &&
           move_rows(transfer, adamw->first_moments + segment->offset, rows, row_bytes, states) &&
           move_rows(transfer, adamw->second_moments + segment->offset, rows, row_bytes, states);
}

static bool move_tensors(const char *path, const Learner *learner, bool saving, Error *error) {
    const AdamW *adamw = &learner->optimizer.adamw;
    Transfer transfer = {learner->trial->kernels, path, fopen(path, saving ? "wbe" : "rbe"), saving,
                         error};
    if (!transfer.file)
        return error_from_errno(error, "can't open %s", path);
    bool moved = true;
    for (int i = 0; moved && i < adamw->segment_count; i++)
        moved = move_segment(&transfer, adamw, &adamw->segments[i]);
    if (fclose(transfer.file) != 0 && moved)
        return error_from_errno(error, "can't write %s", path);
    return moved;
}

static int64_t file_bytes(const char *path) {
    GStatBuf status;
    return g_stat(path, &status) == 0 ? status.st_size : -1;
}

static bool write_files(const char *folder, const Learner *learner, const Json *notes,
                        Error *error) {
    g_autofree char *tensors_path = g_build_filename(folder, TENSORS_FILE, NULL);
    g_autofree char *state_path = g_build_filename(folder, STATE_FILE, NULL);
    if (!folder_make(folder, error) || !move_tensors(tensors_path, learner, true, error))
        return false;
    g_autoptr(Json) state = json_object();
    json_set_string(state, "version", FTHPO_VERSION);
    json_set_number(state, "steps_done", (double)learner->steps_done);
    json_set_number(state, "micro_batch", learner->micro_batch);
    json_set_number(state, "tensor_bytes", (double)file_bytes(tensors_path));
    json_set(state, "notes", json_copy(notes));
    return json_write_file(state_path, state, 0600, error);
}

bool checkpoint_save(const char *trial_dir, const Learner *learner, const Json *notes,
                     Error *error) {
    g_autofree char *folder = g_build_filename(trial_dir, "checkpoint", NULL);
    g_autofree char *staged = g_strconcat(folder, ".new", NULL);
    if (write_files(staged, learner, notes, error) && folder_publish(staged, folder, error))
        return true;
    path_remove(staged, &(Error){0});
    return false;
}

static bool is_usable(const Json *state, const char *tensors_path, const Course *course,
                      double epoch) {
    return g_str_equal(json_string(state, "version", ""), FTHPO_VERSION) &&
           json_int(state, "tensor_bytes", 0) == file_bytes(tensors_path) &&
           json_get(state, "notes") &&
           course_epoch(course, json_int(state, "steps_done", 0)) <= epoch;
}

Json *checkpoint_restore(const char *trial_dir, double epoch, Learner *learner, Error *error) {
    g_autofree char *state_path = g_build_filename(trial_dir, "checkpoint", STATE_FILE, NULL);
    g_autofree char *tensors_path = g_build_filename(trial_dir, "checkpoint", TENSORS_FILE, NULL);
    g_autoptr(Json) state = json_read_file(state_path, &(Error){0});
    if (!is_usable(state, tensors_path, &learner->course, epoch))
        return json_object();
    if (!move_tensors(tensors_path, learner, false, error))
        return NULL;
    parameters_refresh(&learner->trial->model->parameters);
    learner->steps_done = json_int(state, "steps_done", 0);
    learner->micro_batch = (int)json_int(state, "micro_batch", 0);
    return json_take(state, "notes");
}
