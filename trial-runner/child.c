#include "trial-runner/child.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <unistd.h>

/* The child inherits this. Cores that a container has since taken away leave it unpinned. */
static void pin_to_cores(const Job *job) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    JSON_EACH (core, json_get(job->source, "cpus"))
        CPU_SET((size_t)core->valueint, &cores);
    if (CPU_COUNT(&cores) > 0)
        sched_setaffinity(0, sizeof cores, &cores);
}

static void plan_attributes(posix_spawnattr_t *attributes) {
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(attributes);
    posix_spawnattr_setsigmask(attributes, &none);
    posix_spawnattr_setsigdefault(attributes, &all);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                             POSIX_SPAWN_SETSIGDEF);
}

static void plan_files(posix_spawn_file_actions_t *actions, const Job *job, int out, int err) {
    posix_spawn_file_actions_init(actions);
    posix_spawn_file_actions_adddup2(actions, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(actions, err, STDERR_FILENO);
    posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addchdir_np(actions, job->workdir);
}

static const char *remedy(const Job *job, int code) {
    if (code == ENOENT && strpbrk(job->argv[0], " ="))
        return "a list of words runs with no shell, so put `env` before any NAME=VALUE, and "
               "`sh -c` before a whole command line";
    if (code == ENOENT && strchr(job->argv[0], '/'))
        return "check the path, which is relative to workdir, and the file's #! line";
    if (code == ENOENT)
        return "it is not on the PATH that the search was submitted with";
    if (code == EACCES)
        return "make it executable with chmod +x, or name its interpreter first";
    if (code == ENOEXEC)
        return "give it a #! line, or name its interpreter first";
    return "check the command";
}

static void explain(const Job *job, int code, Error *error) {
    if (access(job->workdir, X_OK) != 0)
        error_from_errno(error, "can't enter the workdir %s", job->workdir);
    else
        error_set(error, ERROR_INPUT, "can't start %s: %s; %s", job->argv[0], g_strerror(code),
                  remedy(job, code));
}

static pid_t spawn(const Job *job, char **environment, int out, int err, Error *error) {
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    plan_attributes(&attributes);
    plan_files(&actions, job, out, err);
    /* posix_spawnp searches our PATH, and the one that counts is the submitter's. */
    const char *path = g_environ_getenv(environment, "PATH");
    if (path)
        g_setenv("PATH", path, true);
    pid_t pid = -1;
    int code = posix_spawnp(&pid, job->argv[0], &actions, &attributes, job->argv, environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (code != 0)
        explain(job, code, error);
    return code == 0 ? pid : -1;
}

pid_t child_start(const Job *job, char **environment, int pipes[STREAM_COUNT], Error *error) {
    int ends[STREAM_COUNT][2] = {{-1, -1}, {-1, -1}};
    pid_t pid = -1;
    pin_to_cores(job);
    if (pipe2(ends[STREAM_OUT], O_CLOEXEC) == 0 && pipe2(ends[STREAM_ERR], O_CLOEXEC) == 0)
        pid = spawn(job, environment, ends[STREAM_OUT][1], ends[STREAM_ERR][1], error);
    else
        error_from_errno(error, "can't make a pipe for the trial's output");
    for (int i = 0; i < STREAM_COUNT; i++) {
        close(ends[i][1]);
        fcntl(ends[i][0], F_SETFL, O_NONBLOCK);
        pipes[i] = ends[i][0];
    }
    return pid;
}
