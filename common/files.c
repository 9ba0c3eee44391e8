#include "common/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

enum { WALK_DESCRIPTORS = 32 };

char *file_read(const char *path, size_t *size, Error *error) {
    char *text = NULL;
    GError *cause = NULL;
    if (!g_file_get_contents(path, &text, size, &cause))
        error_from_glib(error, cause->code == G_FILE_ERROR_NOENT ? ERROR_NOT_FOUND : ERROR_SYSTEM,
                        cause);
    return text;
}

bool write_all(int fd, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)data + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(written, 0);
    }
    return true;
}

bool file_write(const char *path, const void *data, size_t size, int mode, Error *error) {
    GError *cause = NULL;
    GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE;
    if (g_file_set_contents_full(path, data, (gssize)size, flags, mode, &cause))
        return true;
    return error_from_glib(
        error, cause->code == G_FILE_ERROR_NOSPC ? ERROR_UNAVAILABLE : ERROR_SYSTEM, cause);
}

static int sync_entry(const char *path, G_GNUC_UNUSED const struct stat *status, int type,
                      G_GNUC_UNUSED struct FTW *walk) {
    if (type == FTW_SL)
        return 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    int result = fsync(fd), code = errno;
    close(fd);
    errno = code;
    return result;
}

bool path_sync(const char *path, Error *error) {
    return sync_entry(path, NULL, FTW_F, NULL) == 0 ||
           error_from_errno(error, "can't sync %s", path);
}

bool folder_make(const char *path, Error *error) {
    return g_mkdir_with_parents(path, 0700) == 0 ||
           error_from_errno(error, "can't make the folder %s", path);
}

static bool swap(const char *staged, const char *path, Error *error) {
    if (renameat2(AT_FDCWD, staged, AT_FDCWD, path, RENAME_EXCHANGE) == 0 ||
        rename(staged, path) == 0)
        return true;
    /* Network file systems can't exchange two names, so there it takes three renames. */
    g_autofree char *old = g_strconcat(path, ".old", NULL);
    if (!path_remove(old, error))
        return false;
    return (rename(path, old) == 0 && rename(staged, path) == 0 && rename(old, staged) == 0) ||
           error_from_errno(error, "can't rename %s to %s", staged, path);
}

bool folder_sync(const char *path, Error *error) {
    return nftw(path, sync_entry, WALK_DESCRIPTORS, FTW_PHYS | FTW_DEPTH) == 0 ||
           error_from_errno(error, "can't sync %s", path);
}

bool folder_publish(const char *staged, const char *path, Error *error) {
    g_autofree char *parent = g_path_get_dirname(path);
    return folder_sync(staged, error) && swap(staged, path, error) && path_sync(parent, error) &&
           path_remove(staged, error);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *walk) {
    return remove(path) == 0 || errno == ENOENT ? 0 : -1;
}

bool path_remove(const char *path, Error *error) {
    return nftw(path, remove_entry, WALK_DESCRIPTORS, FTW_PHYS | FTW_DEPTH | FTW_MOUNT) == 0 ||
           errno == ENOENT || error_from_errno(error, "can't delete %s", path);
}
