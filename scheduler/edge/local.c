#include "scheduler/edge/local.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "scheduler/edge/folders.h"
#include "scheduler/edge/forker.h"

/* A runner gives its child a few seconds to exit; one that takes this long is stuck. */
enum { KILL_AFTER_MS = 30000 };

typedef struct {
    AttemptId attempt;
    char *lock_path;
    bool forking;
    pid_t starting; /* the new runner, until it is seen to hold the lock */
    bool recovering;
    bool stopping;
    uint64_t stopped_at_ms;
} Watch;

struct Local {
    uv_loop_t *loop;
    RunnerObserver observer;
    Forker *forker;
    GHashTable *watches;
};

static void free_watch(void *data) {
    g_free(((Watch *)data)->lock_path);
    g_free(data);
}

static void report_gone(Local *local, const Watch *watch, GoneCause cause, const char *detail) {
    AttemptId attempt = watch->attempt;
    g_hash_table_remove(local->watches, &attempt);
    local->observer.gone(local->observer.context, attempt, cause, detail);
}

static void fail_to_start(Local *local, const Watch *watch, const char *reason) {
    g_autofree char *detail = g_strconcat("its runner could not start: ", reason, NULL);
    report_gone(local, watch, watch->recovering ? GONE_UNEXPLAINED : GONE_UNLAUNCHED, detail);
}

static void on_forked(void *context, AttemptId attempt, pid_t pid, const char *failure) {
    Local *local = context;
    Watch *watch = g_hash_table_lookup(local->watches, &attempt);
    if (!watch)
        return;
    watch->forking = false;
    watch->starting = pid;
    if (failure)
        fail_to_start(local, watch, failure);
}

Local *local_new(uv_loop_t *loop, const RunnerObserver *observer) {
    Local *local = g_new(Local, 1);
    *local = (Local){loop, *observer, forker_new(loop, on_forked, local),
                     g_hash_table_new_full(attempt_hash, attempt_equal, NULL, free_watch)};
    return local;
}

void local_free(Local *local) {
    forker_free(local->forker);
    g_hash_table_unref(local->watches);
    g_free(local);
}

void local_start(Local *local, const Action *action) {
    Watch *watch = g_new(Watch, 1);
    *watch = (Watch){
        action->attempt, g_build_filename(json_string(action->document, "dir", NULL), "lock", NULL),
        .forking = action->kind != ACTION_ADOPT, .recovering = action->kind == ACTION_RECOVER};
    g_hash_table_replace(local->watches, &watch->attempt, watch);
    if (action->kind == ACTION_ADOPT)
        return;
    Error error;
    g_autofree char *job = folders_write_job(action->document, &error);
    if (!job || !forker_fork(local->forker, watch->recovering ? "recover" : "run", job,
                             action->attempt, &error))
        fail_to_start(local, watch, error.message);
}

/* 0 where nobody holds it, and -1 where the holder has no id here. */
static pid_t lock_holder(const Watch *watch) {
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    int fd = open(watch->lock_path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? 0 : -1;
    bool asked = fcntl(fd, F_GETLK, &lock) == 0;
    close(fd);
    return asked && lock.l_type == F_UNLCK ? 0 : asked && lock.l_pid > 0 ? lock.l_pid : -1;
}

static void signal_runner(Local *local, Watch *watch, pid_t holder) {
    uint64_t now_ms = uv_now(local->loop);
    if (holder <= 0 || watch->recovering)
        return;
    if (!watch->stopped_at_ms) {
        kill(holder, SIGTERM);
        watch->stopped_at_ms = now_ms;
    } else if (now_ms - watch->stopped_at_ms > KILL_AFTER_MS) {
        kill(holder, SIGKILL);
    }
}

static bool is_alive(Local *local, Watch *watch) {
    if (watch->forking)
        return true;
    /* Asked first, so that a runner which takes the lock between the two looks isn't missed. */
    bool starting = watch->starting && kill(watch->starting, 0) == 0;
    pid_t holder = lock_holder(watch);
    if (watch->starting && holder != watch->starting)
        return starting || holder != 0;
    watch->starting = 0;
    if (watch->stopping)
        signal_runner(local, watch, holder);
    return holder != 0;
}

void local_stop(Local *local, AttemptId attempt) {
    Watch *watch = g_hash_table_lookup(local->watches, &attempt);
    if (watch) {
        watch->stopping = true;
        is_alive(local, watch);
    }
}

void local_unwatch(Local *local, AttemptId attempt) {
    g_hash_table_remove(local->watches, &attempt);
}

void local_poll(Local *local) {
    g_autoptr(GList) watches = g_hash_table_get_values(local->watches);
    for (GList *link = watches; link; link = link->next)
        if (!is_alive(local, link->data))
            report_gone(local, link->data, GONE_UNEXPLAINED, NULL);
}
