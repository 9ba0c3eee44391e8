#include "cli/local_daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/files.h"
#include "common/paths.h"

enum { EXIT_LOST_RACE = 3 };

static char *in_home(const char *name) {
    g_autofree char *home = home_path();
    return g_build_filename(home, name, NULL);
}

bool local_daemon_lives(void) {
    g_autofree char *lock = in_home("lock"), *url = in_home("url");
    int fd = open(lock, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    /* Shared, so that two commands don't take each other for a daemon. */
    bool held = flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!held)
        unlink(url);
    close(fd);
    return held;
}

bool local_daemon_was_stopped(void) {
    g_autofree char *lock = in_home("lock");
    struct stat status;
    return !local_daemon_lives() && stat(lock, &status) == 0 && status.st_size > 0;
}

static char *read_word(const char *name) {
    g_autofree char *path = in_home(name);
    char *text = file_read(path, NULL, &(Error){0});
    return text ? g_strstrip(text) : NULL;
}

bool local_daemon_address(char **url, char **token) {
    *url = local_daemon_lives() ? read_word("url") : NULL;
    *token = *url ? read_word("token") : NULL;
    return *token;
}

/* The daemon and its trials must not inherit what nohup or a background job ignores. */
static void detach(void *unused G_GNUC_UNUSED) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    setsid();
}

static bool spawn(DaemonStart *start, int log, Error *error) {
    g_autofree char *home = home_path(), *program = shipped_path("fthpo-daemon");
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "FTHPO_HOME", home, TRUE);
    char *argv[] = {program, "--on-demand", NULL};
    GError *cause = NULL;
    start->log_offset = lseek(log, 0, SEEK_END);
    return g_spawn_async_with_fds("/", argv, environment, G_SPAWN_DO_NOT_REAP_CHILD, detach, NULL,
                                  &start->pid, -1, log, log, &cause) ||
           error_from_glib(error, ERROR_SYSTEM, cause);
}

static bool launch(DaemonStart *start, Error *error) {
    g_autofree char *home = home_path(), *path = in_home("daemon.log");
    int log = -1;
    if (folder_make(home, error) &&
        (log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)) < 0)
        error_from_errno(error, "can't write %s", path);
    if (log < 0) {
        error->kind = ERROR_SYSTEM;
        return error_prefix(error, "set FTHPO_HOME to a folder that you can write");
    }
    bool started = spawn(start, log, error);
    close(log);
    return started || error_prefix(error, "can't start the daemon");
}

static bool explain_exit(const DaemonStart *start, int status, Error *error) {
    g_autofree char *path = in_home("daemon.log");
    size_t size = 0;
    g_autofree char *log = file_read(path, &size, error);
    if (log && size > (size_t)start->log_offset)
        return error_set(error, ERROR_SYSTEM, "the daemon didn't start: %s",
                         g_strstrip(log + start->log_offset));
    return error_set(error, ERROR_SYSTEM, "the daemon didn't start (%s %d), and %s doesn't say why",
                     WIFEXITED(status) ? "exit status" : "signal",
                     WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status), path);
}

bool local_daemon_ensure(DaemonStart *start, Error *error) {
    int status = 0;
    if (!start->pid)
        return local_daemon_lives() || launch(start, error);
    if (waitpid(start->pid, &status, WNOHANG) == 0)
        return true;
    start->pid = 0;
    return (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_LOST_RACE) ||
           explain_exit(start, status, error);
}

void local_daemon_settle(DaemonStart *start, pid_t winner) {
    if (start->pid && start->pid != winner && kill(start->pid, SIGKILL) == 0)
        waitpid(start->pid, NULL, 0);
    start->pid = 0;
}
