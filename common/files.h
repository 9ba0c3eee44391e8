/* Files and folders, with errors that name the path. */
#pragma once

#include <stddef.h>

#include "common/error.h"

/* Ends in NUL; `size` may be NULL. A missing file is ERROR_NOT_FOUND. */
char *file_read(const char *path, size_t *size, Error *error);
/* Synced and renamed into place: after a crash the path holds the old content or the new. */
bool file_write(const char *path, const void *data, size_t size, int mode, Error *error);
/* Retries short writes; on failure errno says why. */
bool write_all(int fd, const void *data, size_t size);
/* Flushes a file, or a folder's list of names, to the disk. */
bool path_sync(const char *path, Error *error);

/* Makes the parents too, for the owner alone. */
bool folder_make(const char *path, Error *error);
/* Syncs a folder and everything in it. */
bool folder_sync(const char *path, Error *error);
/* Syncs the files in `staged`, swaps it with `path` in one step, and deletes what was there. */
bool folder_publish(const char *staged, const char *path, Error *error);
/* Deletes a file or a tree without following links or crossing mounts. A missing path is fine. */
bool path_remove(const char *path, Error *error);
