#include "trial-runner/attempt.h"

#include <fcntl.h>
#include <stdio.h>
#include <sysexits.h>

#include "trial-runner/daemon_link.h"
#include "trial-runner/failure.h"
#include "trial-runner/model_folder.h"
#include "trial-runner/supervisor.h"
#include "trial-runner/tree.h"

static void finish(Outbox *outbox, Json *failure) {
    Error error;
    if (!model_folder_settle(outbox->job, &error) && !failure)
        failure = failure_new("lost", error.message, NULL);
    Json *body = json_object();
    if (failure)
        json_add(body, "failure", failure);
    outbox_post(outbox, "finish", body);
}

static void run(Outbox *outbox) {
    const Job *job = outbox->job;
    if (!spool_claim(&outbox->spool))
        return;
    if (job->attempt > 1)
        log_note(outbox->log, "attempt %d starts from epoch %g", job->attempt, job->from_epoch);
    finish(outbox, supervise(outbox));
}

static void recover(Outbox *outbox) {
    tree_end_marked(outbox->job->mark);
    if (!outbox_load_spool(outbox))
        finish(outbox, failure_new("lost", "the trial's runner died, or its machine did", NULL));
}

/* The daemon reads off this lock whether a runner lives, and its pid. It is held until exit. */
static bool lock_trial(const char *job_file, Error *error) {
    g_autofree char *dir = g_path_get_dirname(job_file);
    g_autofree char *path = g_build_filename(dir, "lock", NULL);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return (fd >= 0 && fcntl(fd, F_SETLKW, &(struct flock){.l_type = F_WRLCK}) == 0) ||
           error_from_errno(error, "can't lock %s", path);
}

static int with_outbox(const char *job_file, void (*work)(Outbox *)) {
    Error error;
    supervisor_block_signals();
    g_autoptr(Job) job = lock_trial(job_file, &error) ? job_read(job_file, &error) : NULL;
    if (!job) {
        fprintf(stderr, "fthpo-runner: %s\n", error.message);
        return 2;
    }
    g_autofree char *log_path = job_path(job, "log");
    g_auto(Log) log = log_open(log_path);
    g_auto(DaemonLink) link = {job};
    g_auto(Outbox) outbox = outbox_open(job, &log, daemon_link_receiver(&link));
    work(&outbox);
    return outbox_flush(&outbox) ? 0 : EX_TEMPFAIL;
}

int attempt_run(const char *job_file) {
    return with_outbox(job_file, run);
}

int attempt_recover(const char *job_file) {
    return with_outbox(job_file, recover);
}
