#include "trial-runner/rerun.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/files.h"
#include "common/text.h"
#include "trial-runner/comparison.h"
#include "trial-runner/supervisor.h"

enum { MARK_BYTES = 16 };

/* Stands in for the daemon. */
typedef struct {
    const char *objective;
    double stop_epoch; /* infinite where the original ran to its own end */
    Json *reports;
} Judge;

static CallResult judge_call(void *self, const char *name, const Json *body, Json **reply,
                             G_GNUC_UNUSED Error *error) {
    Judge *judge = self;
    *reply = json_object();
    json_set_bool(*reply, "can_win", false);
    if (!g_str_equal(name, "reports") || !json_bool(body, "ranked", true))
        return CALL_DELIVERED;
    json_push(judge->reports, json_copy(body));
    double epoch = json_number(body, "epoch", 0);
    bool stops = same_epoch(epoch, judge->stop_epoch)
                     ? !judge->objective || json_get(json_get(body, "metrics"), judge->objective)
                     : epoch > judge->stop_epoch;
    json_set_string(*reply, "action", stops ? "stop" : "continue");
    return CALL_DELIVERED;
}

/* The kind of failure that the trial brought on itself and a rerun should meet again, or "". */
static const char *own_failure(const Json *failure) {
    static const char *const OWN[] = {"exception", "out_of_memory", "crash", "exit", NULL};
    const char *kind = json_string(failure, "kind", "");
    return g_strv_contains(OWN, kind) ? kind : "";
}

static double stop_epoch_of(const Json *trial) {
    if (g_str_equal(json_string(trial, "state", ""), "completed") ||
        *own_failure(json_get(trial, "failure")))
        return INFINITY;
    double last = -1;
    JSON_EACH (report, json_get(trial, "epochs"))
        last = fmax(last, json_number(report, "epoch", 0));
    return last < 0 ? INFINITY : last;
}

static void move_paths(Json *texts, const char *from, const char *to) {
    JSON_EACH (text, texts) {
        if (!cJSON_IsString(text))
            continue;
        g_autoptr(GString) moved = g_string_new(text->valuestring);
        g_string_replace(moved, from, to, 0);
        cJSON_SetValuestring(text, moved->str);
    }
}

static void repeat_facts(Json *source, const Json *facts) {
    char text[NUMBER_TEXT_SIZE];
    double micro_batch = json_number(facts, "micro_batch", 0);
    if (micro_batch > 0 && json_get(source, "env"))
        json_set_string(json_get(source, "env"), "FTHPO_MICRO_BATCH",
                        number_text(micro_batch, text));
    json_set_number(source, "threads",
                    json_number(facts, "threads", json_number(source, "threads", 1)));
}

static Job *job_for_rerun(const Job *original, const Json *trial, const char *dir, Error *error) {
    static const char *const DROPPED[] = {"from_epoch", "best", "cpus", "token"};
    Json *source = json_copy(original->source);
    for (size_t i = 0; i < G_N_ELEMENTS(DROPPED); i++)
        cJSON_Delete(json_take(source, DROPPED[i]));
    if (original->from_epoch > 0) /* its limit is only what the earlier attempts left */
        cJSON_Delete(json_take(source, "timeout_s"));
    g_autofree char *mark = text_random_hex(MARK_BYTES);
    json_set_string(source, "mark", mark);
    json_set_string(source, "dir", dir);
    move_paths(json_get(source, "argv"), original->dir, dir);
    move_paths(json_get(source, "env"), original->dir, dir);
    repeat_facts(source, json_get(trial, "facts"));
    return job_from_json(source, dir, error);
}

static bool same_ending(const Json *trial, const Json *failure) {
    const Json *original = json_get(trial, "failure");
    const char *kind = json_string(failure, "kind", "");
    if (failure)
        printf("The rerun failed (%s): %s\n", kind, json_string(failure, "message", ""));
    else if (*own_failure(original))
        printf("The original failed (%s), and the rerun did not.\n", own_failure(original));
    return failure ? g_str_equal(kind, json_string(original, "kind", "")) : !*own_failure(original);
}

static int print_verdict(const Json *trial, const Judge *judge, const Json *failure) {
    g_autoptr(GString) table = g_string_new(NULL);
    Comparison result =
        compare_epochs(json_get(trial, "epochs"), judge->reports, judge->objective, table);
    if (result.compared > 0)
        fputs(table->str, stdout);
    bool ends_alike = same_ending(trial, failure);
    if (result.different > 0)
        printf("The metrics differ in %d of %d values. Look for randomness that FTHPO_SEED doesn't "
               "seed, and for files or packages that have changed.\n",
               result.different, result.compared);
    else if (result.compared > 0)
        printf("The metrics match: all %d values are equal.\n", result.compared);
    else
        puts("The original reported no metrics to compare.");
    return result.different == 0 && ends_alike && (result.compared > 0 || failure) ? 0 : 1;
}

static int run_and_compare(const Job *job, const Json *trial) {
    g_autoptr(Json) reports = json_array();
    Judge judge = {job->metric, stop_epoch_of(trial), reports};
    Log log = log_to_stream(STDERR_FILENO);
    g_auto(Outbox) outbox = outbox_open(job, &log, (Receiver){judge_call, &judge});
    g_autoptr(Json) failure = supervise(&outbox);
    if (log.mid_line)
        log_append(&log, "\n", 1);
    if (!g_str_equal(json_string(failure, "kind", ""), "lost"))
        return print_verdict(trial, &judge, failure);
    puts("The rerun was interrupted.");
    return 1;
}

/* Beside the original, since /tmp is often too small for a script's checkpoints. */
static int rerun_beside(const Job *original, const Json *trial, Error *error) {
    g_autofree char *dir = g_strconcat(original->dir, "-rerun-XXXXXX", NULL);
    if (!g_mkdtemp(dir)) {
        error_from_errno(error, "can't make the folder %s", dir);
        return 2;
    }
    g_autoptr(Job) job = job_for_rerun(original, trial, dir, error);
    int status = job ? run_and_compare(job, trial) : 2;
    path_remove(dir, error);
    return status;
}

static Json *read_trial(Error *error) {
    g_autoptr(GString) text = g_string_new(NULL);
    char data[BUFSIZ];
    for (size_t size = 0; (size = fread(data, 1, sizeof data, stdin)) > 0;)
        g_string_append_len(text, data, (gssize)size);
    Json *trial = json_parse(text->str, (gssize)text->len, error);
    if (!trial)
        error_prefix(error, "the trial on standard input");
    return trial;
}

int rerun(const char *job_file) {
    Error error = {ERROR_NONE};
    g_autoptr(Json) trial = read_trial(&error);
    g_autoptr(Job) original = trial ? job_read(job_file, &error) : NULL;
    supervisor_block_signals();
    int status = original ? rerun_beside(original, trial, &error) : 2;
    if (error.kind != ERROR_NONE)
        fprintf(stderr, "fthpo: can't rerun the trial: %s\n", error.message);
    return status;
}
