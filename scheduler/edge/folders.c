#include "scheduler/edge/folders.h"

#include <errno.h>
#include <stdio.h>

#include "common/files.h"
#include "storage/layout.h"

static void empty_trash(uv_work_t *work) {
    const Folders *folders = work->data;
    g_autoptr(GDir) entries = g_dir_open(folders->trash, 0, NULL);
    for (const char *name = NULL; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folders->trash, name, NULL);
        Error error;
        if (!path_remove(path, &error))
            fprintf(stderr, "fthpo: %s\n", error.message);
    }
}

static void start_emptying(Folders *folders);

static void emptied(uv_work_t *work, G_GNUC_UNUSED int status) {
    Folders *folders = work->data;
    folders->emptying = false;
    if (folders->refilled)
        start_emptying(folders);
}

static void start_emptying(Folders *folders) {
    folders->refilled = folders->emptying;
    if (!folders->emptying)
        uv_queue_work(folders->loop, &folders->work, empty_trash, emptied);
    folders->emptying = true;
}

bool folders_open(Folders *folders, uv_loop_t *loop, const char *home, Error *error) {
    *folders = (Folders){.work.data = folders,
                         .loop = loop,
                         .trash = search_folder(home, ".trash"),
                         .next_name = g_get_real_time()};
    if (!folder_make(folders->trash, error))
        return false;
    start_emptying(folders);
    return true;
}

void folders_close(Folders *folders) {
    g_free(folders->trash);
}

void folders_delete(Folders *folders, const char *path) {
    g_autofree char *doomed =
        g_strdup_printf("%s/%" G_GINT64_FORMAT, folders->trash, folders->next_name++);
    Error error;
    if (rename(path, doomed) == 0)
        start_emptying(folders);
    else if (g_file_test(path, G_FILE_TEST_EXISTS) && !path_remove(path, &error))
        fprintf(stderr, "fthpo: %s\n", error.message);
}

bool folders_make(Folders *folders, const NewFolder *folder, Error *error) {
    g_autofree char *parent = g_path_get_dirname(folder->folder);
    /* A daemon that died before its commit may have left one. */
    folders_delete(folders, folder->folder);
    if (!folder_make(folder->folder, error))
        return false;
    JSON_EACH (document, folder->files) {
        g_autofree char *path = g_build_filename(folder->folder, document->string, NULL);
        if (!json_write_file(path, document, 0600, error))
            return false;
    }
    return path_sync(parent, error);
}

char *folders_write_job(const Json *job, Error *error) {
    const char *folder = json_string(job, "dir", NULL);
    g_autofree char *path = g_build_filename(folder, "job.json", NULL);
    g_autofree char *text = json_print(job);
    GError *cause = NULL;
    if (!folder_make(folder, error))
        return NULL;
    /* It needn't be durable: after a reboot it is written again before anything reads it. */
    if (g_file_set_contents_full(path, text, -1,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                 0600, &cause))
        return g_steal_pointer(&path);
    error_from_glib(error, ERROR_SYSTEM, cause);
    return NULL;
}
