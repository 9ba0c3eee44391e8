#include "scheduler/edge/slurm.h"

#include <string.h>

#include "scheduler/edge/capture.h"
#include "scheduler/edge/folders.h"
#include "scheduler/edge/sbatch.h"

enum { LIST_EVERY_MS = 5000, COMMAND_TIMEOUT_MS = 120000, MOST_SUBMITTING = 4 };
enum { NAME, ID, STATE, REASON, FIELDS };

typedef enum { UNSUBMITTED, SUBMITTING, IN_DOUBT, SUBMITTED } Stage;

typedef struct {
    AttemptId attempt;
    char *name;
    GStrv command;
    Stage stage;
    uint64_t known_since; /* the count of listings begun when it was submitted */
    bool stopping;
    char *id, *waits_for;
} Job;

struct Slurm {
    uv_loop_t *loop;
    RunnerObserver observer;
    GHashTable *jobs;
    uint64_t listings, listed_at_ms;
    int submitting;
    bool listing, cancel_due, halted;
};

typedef struct {
    Slurm *slurm;
    AttemptId attempt;
} Submission;

static const struct {
    const char *state;
    GoneCause cause;
    const char *meaning;
} endings[] = {
    {"PREEMPTED", GONE_PREEMPTED, "was pre-empted"},
    {"TIMEOUT", GONE_TIME_LIMIT, "reached its time limit; raise slurm.time"},
    {"DEADLINE", GONE_TIME_LIMIT, "could not end by its deadline"},
    {"CANCELLED", GONE_CANCELLED, "was cancelled"},
    {"OUT_OF_MEMORY", GONE_NO_MEMORY,
     "ran out of memory; ask for more with --mem in slurm.options"},
    {"NODE_FAIL", GONE_UNEXPLAINED, "lost its node"},
    {"BOOT_FAIL", GONE_UNEXPLAINED, "had a node that failed to boot"},
    {"FAILED", GONE_UNEXPLAINED,
     "failed; slurm.out in the trial's folder may say why. Every node must see FTHPO_HOME and "
     "fthpo at the same paths"},
    {"COMPLETED", GONE_UNEXPLAINED, "ended before the trial did"},
};

static void free_job(void *data) {
    Job *job = data;
    g_strfreev(job->command);
    g_free(job->name);
    g_free(job->id);
    g_free(job->waits_for);
    g_free(job);
}

static void replace_text(char **place, const char *text) {
    g_free(*place);
    *place = g_strdup(text);
}

static void report_gone(Slurm *slurm, const Job *job, GoneCause cause, const char *detail) {
    AttemptId attempt = job->attempt;
    g_hash_table_remove(slurm->jobs, &attempt);
    slurm->observer.gone(slurm->observer.context, attempt, cause, detail);
}

static void on_submitted(void *context, const Captured *result) {
    g_autofree Submission *submission = context;
    Slurm *slurm = submission->slurm;
    Job *job = slurm->halted ? NULL : g_hash_table_lookup(slurm->jobs, &submission->attempt);
    slurm->submitting--;
    if (!job)
        return;
    job->known_since = slurm->listings;
    job->stage = result->status == 0 ? SUBMITTED : IN_DOUBT;
    if (result->status == 0)
        job->id = g_strndup(result->out, strspn(result->out, "0123456789"));
    else if (sbatch_may_succeed_later(result->err))
        replace_text(&job->waits_for, result->err);
    else
        report_gone(slurm, job, GONE_REFUSED, result->err);
}

static void submit_waiting(Slurm *slurm) {
    g_autoptr(GList) jobs = g_hash_table_get_values(slurm->jobs);
    for (GList *link = jobs; link; link = link->next) {
        Job *job = link->data;
        if (job->stage == UNSUBMITTED && job->stopping) {
            report_gone(slurm, job, GONE_UNLAUNCHED, "it was cancelled before it was submitted");
        } else if (job->stage == UNSUBMITTED && slurm->submitting < MOST_SUBMITTING) {
            job->stage = SUBMITTING;
            slurm->submitting++;
            capture(slurm->loop, (const char *const *)job->command, NULL, COMMAND_TIMEOUT_MS,
                    on_submitted,
                    g_memdup2(&(Submission){slurm, job->attempt}, sizeof(Submission)));
        }
    }
}

static void ignore_result(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const Captured *result) {}

/* A failure needs no handling: each listing that still shows the job cancels it again. */
static void cancel_stopping(Slurm *slurm) {
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_autoptr(GList) jobs = g_hash_table_get_values(slurm->jobs);
    g_ptr_array_add(words, "scancel");
    for (GList *link = jobs; link; link = link->next)
        if (((Job *)link->data)->stopping && ((Job *)link->data)->id)
            g_ptr_array_add(words, ((Job *)link->data)->id);
    g_ptr_array_add(words, NULL);
    if (words->len > 2)
        capture(slurm->loop, (const char *const *)words->pdata, NULL, COMMAND_TIMEOUT_MS,
                ignore_result, NULL);
}

static void judge_listed(Slurm *slurm, Job *job, char **fields) {
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_equal(fields[STATE], endings[i].state)) {
            g_autofree char *detail =
                g_strdup_printf("Slurm job %s %s", fields[ID], endings[i].meaning);
            report_gone(slurm, job, endings[i].cause, detail);
            return;
        }
    g_autofree char *waits = g_strdup_printf("waiting in Slurm's queue (%s)", fields[REASON]);
    job->stage = SUBMITTED;
    replace_text(&job->id, fields[ID]);
    replace_text(&job->waits_for, g_str_equal(fields[STATE], "PENDING") ? waits : NULL);
}

static void judge_unlisted(Slurm *slurm, Job *job) {
    if (job->stage == IN_DOUBT)
        job->stage = UNSUBMITTED;
    else
        report_gone(slurm, job, GONE_UNEXPLAINED, "Slurm no longer knows its job");
}

static GHashTable *rows_by_name(const char *listing) {
    GHashTable *rows =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_strfreev);
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    for (char **line = lines; *line; line++) {
        GStrv fields = g_strsplit(*line, "|", FIELDS);
        if (g_strv_length(fields) == FIELDS)
            g_hash_table_replace(rows, fields[NAME], fields);
        else
            g_strfreev(fields);
    }
    return rows;
}

static void on_listed(void *context, const Captured *result) {
    Slurm *slurm = context;
    slurm->listing = false;
    slurm->listed_at_ms = uv_now(slurm->loop);
    if (slurm->halted)
        return;
    g_autoptr(GHashTable) rows = rows_by_name(result->out);
    g_autoptr(GList) jobs = g_hash_table_get_values(slurm->jobs);
    for (GList *link = jobs; link; link = link->next) {
        Job *job = link->data;
        char **fields = g_hash_table_lookup(rows, job->name);
        if (job->stage < IN_DOUBT || job->known_since == slurm->listings)
            continue;
        if (result->status != 0)
            replace_text(&job->waits_for, result->err);
        else if (fields)
            judge_listed(slurm, job, fields);
        else
            judge_unlisted(slurm, job);
    }
    cancel_stopping(slurm);
}

void slurm_poll(Slurm *slurm) {
    static const char *const squeue[] = {
        "squeue", "--me", "--all", "--noheader", "--states=all", "--format=%j|%i|%T|%r", NULL};
    if (g_hash_table_size(slurm->jobs) == 0)
        return;
    submit_waiting(slurm);
    if (slurm->cancel_due)
        cancel_stopping(slurm);
    slurm->cancel_due = false;
    if (slurm->listing || uv_now(slurm->loop) - slurm->listed_at_ms < LIST_EVERY_MS)
        return;
    slurm->listing = true;
    slurm->listings++;
    capture(slurm->loop, squeue, NULL, COMMAND_TIMEOUT_MS, on_listed, slurm);
}

/* A runner makes its spool before it does anything else. */
static bool has_started(const Action *action) {
    g_autofree char *spool =
        g_strdup_printf("%s/spool-%" G_GINT64_FORMAT, json_string(action->document, "dir", NULL),
                        action->attempt.attempt);
    return g_file_test(spool, G_FILE_TEST_EXISTS);
}

void slurm_start(Slurm *slurm, const Action *action) {
    Job *job = g_new0(Job, 1);
    job->attempt = action->attempt;
    job->name = g_strconcat("fthpo-", json_string(action->document, "mark", NULL), NULL);
    /* The last daemon may have died before its sbatch, or after. */
    job->stage = action->kind == ACTION_LAUNCH ? UNSUBMITTED
                 : has_started(action)         ? SUBMITTED
                                               : IN_DOUBT;
    job->known_since = slurm->listings;
    g_hash_table_replace(slurm->jobs, &job->attempt, job);
    if (job->stage == SUBMITTED)
        return;
    Error error;
    g_autofree char *path = folders_write_job(action->document, &error);
    if (path)
        job->command = sbatch_command(action->slurm, job->name, path);
    else
        report_gone(slurm, job, GONE_UNLAUNCHED, error.message);
}

void slurm_stop(Slurm *slurm, AttemptId attempt) {
    Job *job = g_hash_table_lookup(slurm->jobs, &attempt);
    if (job)
        job->stopping = slurm->cancel_due = true;
}

void slurm_unwatch(Slurm *slurm, AttemptId attempt) {
    g_hash_table_remove(slurm->jobs, &attempt);
}

void slurm_describe(const Slurm *slurm, AttemptId attempt, Json *trial) {
    const Job *job = g_hash_table_lookup(slurm->jobs, &attempt);
    g_autofree char *device = job && job->id ? g_strconcat("Slurm job ", job->id, NULL) : NULL;
    if (device)
        json_set_string(trial, "device", device);
    if (job && job->waits_for) {
        Json *progress = json_set(trial, "progress", json_object());
        json_set_number(progress, "step", 0);
        json_set_number(progress, "steps", 0);
        json_set_string(progress, "message", job->waits_for);
    }
}

Slurm *slurm_new(uv_loop_t *loop, const RunnerObserver *observer) {
    Slurm slurm = {loop, *observer,
                   g_hash_table_new_full(attempt_hash, attempt_equal, NULL, free_job)};
    return g_memdup2(&slurm, sizeof slurm);
}

void slurm_halt(Slurm *slurm) {
    slurm->halted = true;
}

void slurm_free(Slurm *slurm) {
    g_hash_table_unref(slurm->jobs);
    g_free(slurm);
}
