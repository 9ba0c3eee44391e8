#include "trial-runner/dialogue.h"

#include <math.h>

#include "trial-runner/failure.h"
#include "trial-runner/model_folder.h"
#include "trial-runner/report_line.h"

enum { QUOTED_BYTES = 120 };

Dialogue dialogue_open(Outbox *outbox) {
    return (Dialogue){outbox, outbox->job->from_epoch, outbox->job->best};
}

void dialogue_close(Dialogue *dialogue) {
    cJSON_Delete(dialogue->failure);
    g_free(dialogue->rank_traceback);
}

bool dialogue_is_over(const Dialogue *dialogue) {
    return dialogue->halted || (dialogue->outbox->stop_ordered && !dialogue->waits);
}

static bool is_ranked(const Json *report) {
    return json_bool(report, "ranked", true);
}

static bool read_objective(const Job *job, const Json *report, double *value) {
    return job->metric && is_ranked(report) &&
           json_as_number(json_get(json_get(report, "metrics"), job->metric), value);
}

/* Gives the report its epoch, and says whether the trial's score is now this report's. */
static bool place(Dialogue *dialogue, Json *report) {
    const Job *job = dialogue->outbox->job;
    double value = NAN;
    bool holds_objective = read_objective(job, report, &value);
    double epoch = json_number(report, "epoch",
                               holds_objective ? floor(dialogue->epoch) + 1 : dialogue->epoch);
    json_set_number(report, "epoch", epoch);
    if (is_ranked(report))
        dialogue->epoch = epoch;
    dialogue->has_objective |= holds_objective;
    bool better = job->maximize ? value > dialogue->best : value < dialogue->best;
    bool scores = isfinite(value) && (job->over_last || better || !isfinite(dialogue->best));
    if (scores)
        dialogue->best = value;
    return scores;
}

static void warn_of_line(Dialogue *dialogue, const GString *text, const Error *problem) {
    if (dialogue->warned)
        return;
    dialogue->warned = true;
    g_autofree char *quoted = g_utf8_make_valid(text->str, (gssize)MIN(text->len, QUOTED_BYTES));
    g_autofree char *message = g_strdup_printf(
        "can't read all of the report \"%s\": %s. Print it like: fthpo: epoch=1 eval_loss=0.41",
        g_strstrip(quoted), problem->message);
    outbox_warn(dialogue->outbox, "malformed_report", message);
}

void dialogue_on_line(void *context, const GString *text, bool starts_line) {
    Dialogue *dialogue = context;
    if (dialogue->outbox->stop_ordered || dialogue->halted)
        return;
    Error problem;
    g_autoptr(Json) report = report_line_parse(text, &problem);
    /* After other text the marker may be mere prose, unless the objective follows it. */
    double value = NAN;
    if (problem.kind != ERROR_NONE && !starts_line &&
        !read_objective(dialogue->outbox->job, report, &value))
        return;
    if (problem.kind != ERROR_NONE)
        warn_of_line(dialogue, text, &problem);
    if (!report)
        return;
    place(dialogue, report);
    dialogue->waits = false;
    cJSON_Delete(outbox_report(dialogue->outbox, g_steal_pointer(&report), false));
}

static Json *answer_new(const char *action, bool keep) {
    Json *answer = json_object();
    json_set_string(answer, "action", action);
    json_set_bool(answer, "keep", keep);
    return answer;
}

static Json *on_report(Dialogue *dialogue, Json *report) {
    Outbox *outbox = dialogue->outbox;
    dialogue->waits = true;
    /* A verdict that came late, when the child had gone on. */
    if (outbox->stop_ordered && is_ranked(report))
        return answer_new("stop", false);
    g_autoptr(Json) resumable = json_take(report, "resumable");
    bool scores = place(dialogue, report);
    g_autoptr(Json) reply = outbox_report(outbox, json_copy(report), cJSON_IsTrue(resumable));
    bool can_win = json_bool(reply, "can_win", true);
    Error error;
    if (scores && !can_win && !model_folder_discard(outbox->job, &error))
        log_note(outbox->log, "%s", error.message);
    const char *action = outbox->stop_ordered ? "stop" : json_string(reply, "action", "continue");
    Json *answer = answer_new(action, scores && can_win);
    json_set_bool(answer, "checkpoint", json_bool(reply, "checkpoint", false));
    return answer;
}

static Json *on_begin(Dialogue *dialogue) {
    Json *answer = json_object();
    json_set_bool(answer, "first", ++dialogue->runs_begun == 1);
    return answer;
}

static Json *declared_failure(const Json *message) {
    g_autoptr(Json) bounded =
        failure_new(json_string(message, "kind", "exception"), json_string(message, "message", ""),
                    json_string(message, "traceback", NULL));
    Json *failure = json_copy(message);
    json_merge(failure, bounded);
    return failure;
}

Json *dialogue_on_message(void *context, Json *message) {
    Dialogue *dialogue = context;
    g_autoptr(Json) member = json_take(message, "type");
    const char *type = cJSON_IsString(member) ? member->valuestring : "";
    if (g_str_equal(type, "report"))
        return on_report(dialogue, message);
    if (g_str_equal(type, "begin"))
        return on_begin(dialogue);
    if (g_str_equal(type, "progress"))
        outbox_progress(dialogue->outbox, json_copy(message));
    else if (g_str_equal(type, "notes"))
        outbox_post(dialogue->outbox, "notes", json_copy(message));
    else if (g_str_equal(type, "failure") && !dialogue->failure)
        dialogue->failure = declared_failure(message);
    else if (g_str_equal(type, "exception") && !dialogue->rank_traceback)
        dialogue->rank_traceback = g_strdup(json_string(message, "traceback", ""));
    else if (g_str_equal(type, "halted"))
        dialogue->halted = true;
    return NULL;
}
