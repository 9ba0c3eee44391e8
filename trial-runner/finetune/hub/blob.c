#include "trial-runner/finetune/hub/blob.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/text.h"

enum { MAX_FRUITLESS_TRIES = 3, RETRY_PAUSE_US = 250 * 1000, LOCK_PAUSE_US = 100 * 1000 };
enum { SHA1_DIGITS = 40, SHA256_DIGITS = 64, READ_BYTES = 1 << 20 };

bool is_hex_digest(const char *text, size_t length) {
    return strlen(text) == length && strspn(text, "0123456789abcdef") == length;
}

static int64_t size_of(int fd) {
    return lseek(fd, 0, SEEK_END);
}

/* A large file's ETag is its SHA-256, and a small one's is its id in Git. */
static bool matches_etag(int fd, const char *etag) {
    bool is_git_id = is_hex_digest(etag, SHA1_DIGITS);
    if (!is_git_id && !is_hex_digest(etag, SHA256_DIGITS))
        return true;
    g_autoptr(GChecksum) sum = g_checksum_new(is_git_id ? G_CHECKSUM_SHA1 : G_CHECKSUM_SHA256);
    g_autofree char *buffer = g_malloc(READ_BYTES);
    if (is_git_id)
        g_checksum_update(sum, (guchar *)buffer,
                          snprintf(buffer, READ_BYTES, "blob %lld", (long long)size_of(fd)) + 1);
    for (ssize_t done = 0, count = 0; (count = pread(fd, buffer, READ_BYTES, done)) > 0;
         done += count)
        g_checksum_update(sum, (guchar *)buffer, count);
    return g_str_equal(g_checksum_get_string(sum), etag);
}

static bool is_intact(int fd, const HubReply *head) {
    return (!head->size_bytes || head->size_bytes == size_of(fd)) && matches_etag(fd, head->etag);
}

/* 416 means that nothing follows what we have. */
static bool accept_status(const Blob *blob, long status, Error *error) {
    return status == 200 || status == 206 || status == 416 ||
           error_in_field(error, "model",
                          "the download of %s was refused (%ld); check HF_TOKEN, and that no "
                          "firewall blocks the Hub's file servers",
                          blob->url_path + 1, status);
}

static bool get_rest(HubConnection *connection, const Blob *blob, int fd, Error *error) {
    int64_t most_bytes = size_of(fd);
    HubReply reply;
    for (int fruitless = 0; !hub_get(connection, blob->url_path, fd, &reply, error);) {
        fruitless = size_of(fd) > most_bytes ? 0 : fruitless + 1;
        most_bytes = MAX(most_bytes, size_of(fd));
        if (fruitless == MAX_FRUITLESS_TRIES)
            return false;
        g_usleep((gulong)fruitless * RETRY_PAUSE_US);
    }
    return accept_status(blob, reply.status, error);
}

/* The second try starts from nothing, in case the part that was resumed was the bad one. */
static bool get_intact(HubConnection *connection, const Blob *blob, int fd, Error *error) {
    for (int try = 0; try < 2; try++) {
        if (!get_rest(connection, blob, fd, error))
            return false;
        if (is_intact(fd, blob->head))
            return true;
        if (ftruncate(fd, 0) != 0)
            return error_from_errno(error, "can't write %s", blob->path);
    }
    return error_set(error, ERROR_UNAVAILABLE,
                     "%s arrived twice with the wrong checksum; check HF_ENDPOINT and any proxy",
                     blob->url_path + 1);
}

static bool download(HubConnection *connection, const Blob *blob, const char *partial,
                     Error *error) {
    int fd = open(partial, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0)
        return error_from_errno(error, "can't create %s", partial);
    bool done = get_intact(connection, blob, fd, error) &&
                ((fsync(fd) == 0 && rename(partial, blob->path) == 0) ||
                 error_from_errno(error, "can't write %s", blob->path));
    close(fd);
    return done;
}

typedef enum { LOCK_HELD, LOCK_BUSY, LOCK_UNSUPPORTED } LockState;

/* A holder may delete the file as it lets go, and a lock on that one keeps nobody out. */
static LockState try_lock(int fd) {
    struct stat status;
    if (flock(fd, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK ? LOCK_BUSY : LOCK_UNSUPPORTED;
    return fstat(fd, &status) == 0 && status.st_nlink == 0 ? LOCK_BUSY : LOCK_HELD;
}

/* Some cluster file systems have no locks, and there two processes must not share a part. */
static bool download_unlocked(HubConnection *connection, const Blob *blob, Error *error) {
    g_autofree char *mark = text_random_hex(4);
    g_autofree char *partial = g_strdup_printf("%s.%s.incomplete", blob->path, mark);
    bool done = download(connection, blob, partial, error);
    unlink(partial);
    return done;
}

static void watch_other(HubConnection *connection, const Blob *blob, const char *partial) {
    struct stat theirs;
    hub_report(connection, blob->url_path, stat(partial, &theirs) == 0 ? theirs.st_size : 0,
               blob->head->size_bytes);
    g_usleep(LOCK_PAUSE_US);
}

bool blob_download(HubConnection *connection, const Blob *blob, Error *error) {
    g_autofree char *partial = g_strconcat(blob->path, ".incomplete", NULL);
    for (;; watch_other(connection, blob, partial)) {
        int lock = open(blob->lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (lock < 0)
            return error_from_errno(error, "can't lock %s", blob->lock_path);
        LockState state = try_lock(lock);
        bool done = g_file_test(blob->path, G_FILE_TEST_EXISTS) ||
                    (state == LOCK_HELD && download(connection, blob, partial, error)) ||
                    (state == LOCK_UNSUPPORTED && download_unlocked(connection, blob, error));
        close(lock);
        if (done || state != LOCK_BUSY)
            return done;
    }
}
