#include "scheduler/edge/home.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/files.h"
#include "common/paths.h"
#include "common/text.h"

/* Commands and runners test the lock by holding it for an instant. */
enum { LOCK_TRIES = 60, LOCK_PAUSE_US = 5000, TOKEN_BYTES = 32, SHORTEST_TOKEN = 16 };

static bool make_private(const char *path, Error *error) {
    struct stat status;
    if (!folder_make(path, error))
        return false;
    if (stat(path, &status) != 0)
        return error_from_errno(error, "can't read %s", path);
    if (status.st_uid != geteuid() || (status.st_mode & S_ISVTX))
        return error_set(error, ERROR_INPUT,
                         "%s is not yours alone; set FTHPO_HOME to a folder of your own", path);
    return (status.st_mode & 077) == 0 || chmod(path, 0700) == 0 ||
           error_from_errno(error, "can't make %s private", path);
}

static bool take_lock(Home *home, Error *error) {
    g_autofree char *path = g_build_filename(home->path, "lock", NULL);
    home->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (home->lock < 0)
        return error_from_errno(error, "can't open %s", path);
    for (int tries = 0; tries < LOCK_TRIES; tries++, g_usleep(LOCK_PAUSE_US)) {
        if (flock(home->lock, LOCK_EX | LOCK_NB) == 0)
            return true;
        if (errno != EWOULDBLOCK)
            break;
    }
    if (errno == EWOULDBLOCK)
        error_set(error, ERROR_CONFLICT, "a daemon already runs for %s; `fthpo shutdown` stops it",
                  home->path);
    else
        error_from_errno(error, "can't lock %s", path);
    close(home->lock);
    home->lock = -1;
    return false;
}

static bool read_secret(Home *home, Error *error) {
    g_autofree char *path = g_build_filename(home->path, "token", NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        g_autofree char *fresh = text_random_hex(TOKEN_BYTES);
        if (!file_write(path, fresh, strlen(fresh), 0600, error))
            return false;
    }
    home->secret = file_read(path, NULL, error);
    if (home->secret && strlen(g_strstrip(home->secret)) < SHORTEST_TOKEN)
        return error_set(error, ERROR_INPUT,
                         "%s is too short to be safe; delete it, and a new one is made", path);
    return home->secret != NULL;
}

static void withdraw_url(const Home *home) {
    g_autofree char *path = g_build_filename(home->path, "url", NULL);
    unlink(path);
}

bool home_open(Home *home, Error *error) {
    *home = (Home){.path = home_path(), .lock = -1};
    if (!make_private(home->path, error) || !take_lock(home, error))
        return false;
    withdraw_url(home);
    if (ftruncate(home->lock, 0) != 0)
        return error_from_errno(error, "can't write to %s", home->path);
    return read_secret(home, error);
}

bool home_publish_url(const Home *home, const char *url, Error *error) {
    g_autofree char *path = g_build_filename(home->path, "url", NULL);
    return file_write(path, url, strlen(url), 0600, error);
}

void home_note_stop(const Home *home) {
    if (ftruncate(home->lock, 1) != 0) /* a hole, which a full disk has room for */
        perror("fthpo: can't note that the daemon was told to stop");
}

void home_close(Home *home) {
    if (home->lock >= 0) {
        if (!home_is_gone(home))
            withdraw_url(home);
        close(home->lock);
    }
    g_free(home->path);
    g_free(home->secret);
}

bool home_is_gone(const Home *home) {
    struct stat status;
    return fstat(home->lock, &status) == 0 && status.st_nlink == 0;
}

gint64 home_free_bytes(const Home *home) {
    struct statvfs status;
    bool known = fstatvfs(home->lock, &status) == 0 && status.f_blocks > 0;
    return known ? (gint64)(status.f_bavail * status.f_frsize) : G_MAXINT64;
}
