#include "scheduler/core/reports.h"

#include <math.h>
#include <string.h>

#include "scheduler/core/attempts.h"
#include "scheduler/core/diagnosis.h"
#include "scheduler/core/own_work.h"
#include "scheduler/core/standing.h"
#include "search/standings.h"

/* A running trial is asked for a checkpoint once it has this much to lose, and saving would cost
 * it no more than a twentieth. A cluster may pre-empt it at any time, so there only the cost
 * counts. */
enum { CHECKPOINT_AFTER_S = 600, WORK_PER_SAVE = 20, MOST_LISTED_NAMES = 40 };

static const char *const action_names[] = {[VERDICT_CONTINUE] = "continue",
                                           [VERDICT_STOP] = "stop",
                                           [VERDICT_PAUSE] = "pause",
                                           [VERDICT_SHELVE] = "stop"};

static bool check_metrics(const Json *metrics, Error *error) {
    if (!cJSON_IsObject(metrics))
        return error_in_field(error, "metrics", "the body needs \"metrics\", an object of numbers");
    int count = 0;
    JSON_EACH (metric, metrics) {
        double value = 0;
        if (++count > MOST_METRICS || strlen(metric->string) > LONGEST_METRIC_NAME)
            return error_in_field(error, "metrics",
                                  "a report holds at most %d metrics, with names of up to %d bytes",
                                  MOST_METRICS, LONGEST_METRIC_NAME);
        if (!json_as_number(metric, &value))
            return error_in_field(
                error, "metrics",
                "the metric '%s' must be a number, or \"nan\", \"inf\" or \"-inf\"",
                metric->string);
    }
    return true;
}

static bool read_report(const Search *search, const Work *work, const Json *body, Report *report,
                        Error *error) {
    const Json *metrics = json_get(body, "metrics"), *epoch = json_get(body, "epoch");
    bool has_objective = json_get(metrics, search->spec->objective.metric) != NULL;
    double value = json_number(metrics, search->spec->objective.metric, NAN);
    double last = work->record->verdict_epoch;
    *report = (Report){.attempt = work->record->attempt,
                       .epoch = epoch           ? cJSON_GetNumberValue(epoch)
                                : has_objective ? floor(last) + 1
                                                : last,
                       .ranked = json_bool(body, "ranked", true),
                       .metrics = metrics};
    report->value = report->ranked && isfinite(value) ? value : NAN;
    if (!isfinite(report->epoch) || report->epoch < 0)
        return error_in_field(error, "epoch", "epoch must be a number, 0 or more");
    if (work->reports >= MOST_REPORTS)
        return error_in_field(
            error, "epoch", "an attempt sends at most %d reports; report less often", MOST_REPORTS);
    return check_metrics(metrics, error);
}

static bool is_listed(const Json *names, const char *name) {
    JSON_EACH (listed, names)
        if (g_str_equal(listed->valuestring, name))
            return true;
    return false;
}

/* So that a trial which never reports the objective can say what it did report. */
static void list_names(const Search *search, TrialRecord *record, const Json *metrics) {
    record->reported = record->reported ? record->reported : json_array();
    JSON_EACH (metric, metrics) {
        bool wanted = cJSON_GetArraySize(record->reported) < MOST_LISTED_NAMES ||
                      g_str_equal(metric->string, search->spec->objective.metric);
        if (wanted && !is_listed(record->reported, metric->string))
            json_push(record->reported, cJSON_CreateString(metric->string));
    }
}

static void record_result(Search *search, TrialRecord *record, const Json *body,
                          const Report *report) {
    double length = json_number(body, "epochs", 0);
    record->length = isfinite(length) && length > 0 ? length : record->length;
    record->resumable = search_is_external(search)
                            ? search->spec->resumable
                            : record->resumable || json_bool(body, "resumable", false);
    if (!record->failure)
        record->failure = failure_if_diverged(report->metrics, report->epoch);
    if (!isnan(report->value)) {
        study_report(search->study, (int)record->number, report->epoch, report->value);
        doubts_note_progress(search->doubts, report->epoch);
    }
    standing_update(search, record);
    if (isnan(record->objective))
        list_names(search, record, report->metrics);
}

static bool is_last_epoch(const Search *search, const TrialRecord *record, double epoch) {
    double length = record->length > 0 ? record->length : search->spec->epochs;
    return length > 0 && epoch >= length - 1e-9;
}

static Verdict decide(Search *search, TrialRecord *record, const Report *report, bool can_pause) {
    record->suspended = false;
    if (record->failure || record->cancelling || record->verdict == VERDICT_STOP)
        return VERDICT_STOP;
    if (is_last_epoch(search, record, report->epoch))
        return VERDICT_CONTINUE;
    study_set_elapsed(search->study, search->record->elapsed_s);
    Verdict verdict =
        isnan(report->value) ? VERDICT_CONTINUE : plan_verdict(search->study, (int)record->number);
    if (!can_pause)
        return verdict == VERDICT_STOP ? VERDICT_STOP : VERDICT_CONTINUE;
    record->suspended = verdict == VERDICT_CONTINUE && search->record->state == SEARCH_PAUSED;
    return record->suspended ? VERDICT_PAUSE : verdict;
}

static bool wants_checkpoint(const Scheduler *scheduler, const Search *search, const Work *work) {
    double unsaved_s = scheduler->now - work->saved_at;
    return unsaved_s >= WORK_PER_SAVE * work->save_s &&
           (search->spec->slurm || unsaved_s >= CHECKPOINT_AFTER_S) &&
           !is_last_epoch(search, work->record, work->record->verdict_epoch);
}

/* A report is judged once: a repeat, or a late copy of an earlier one, gets the answer it had. */
static Verdict judge(Search *search, Work *work, const Json *body, const Report *report) {
    TrialRecord *record = work->record;
    const Trial *trial = study_trial(search->study, (int)record->number);
    bool first_value =
        !isnan(report->value) && (trial->points == 0 || trial_epoch(trial) < report->epoch);
    if (report->ranked)
        record_result(search, record, body, report);
    bool news = report->epoch > record->verdict_epoch || first_value;
    if (report->ranked && (news || record->failure)) {
        bool can_pause =
            search_is_external(search) ? record->resumable : json_bool(body, "resumable", false);
        record->verdict = decide(search, record, report, can_pause);
        record->verdict_epoch = fmax(record->verdict_epoch, report->epoch);
        search_reconsider(search);
    }
    return report->ranked && (report->epoch == record->verdict_epoch || record->failure)
               ? (Verdict)record->verdict
               : VERDICT_CONTINUE;
}

bool take_report(Scheduler *scheduler, Search *search, Call *call, Error *error) {
    Work *work = attempt_of_call(search, call, error);
    Report report;
    if (work && work->record->number == 0)
        return error_set(error, ERROR_INPUT, "a search's own work has no epochs to report");
    if (!work || !read_report(search, work, call->body, &report, error))
        return false;
    Verdict verdict = judge(search, work, call->body, &report);
    report.action = action_names[verdict];
    work->reports++;
    work->heard_at = scheduler->now;
    writes_report(scheduler->update->writes, work->record, &report);
    work_save(scheduler, search, work);

    Json *reply = json_object();
    json_set_string(reply, "action", report.action);
    if (!search_is_external(search)) {
        json_set_bool(reply, "can_win",
                      !isnan(report.value) &&
                          standings_can_win(search->study, (int)call->trial, report.value));
        if (verdict == VERDICT_CONTINUE && report.ranked &&
            wants_checkpoint(scheduler, search, work))
            json_set_bool(reply, "checkpoint", true);
    }
    answer(scheduler, call, reply);
    if (search_is_external(search) && verdict != VERDICT_CONTINUE)
        attempt_end(scheduler, search, work, NULL);
    return true;
}

bool take_progress(Scheduler *scheduler, Search *search, Call *call, Error *error) {
    Work *work = attempt_of_call(search, call, error);
    if (!work)
        return false;
    cJSON_Delete(work->progress);
    work->progress = json_object();
    json_set_number(work->progress, "step", json_number(call->body, "step", 0));
    json_set_number(work->progress, "steps", json_number(call->body, "steps", 0));
    json_set_string(work->progress, "message", json_string(call->body, "message", NULL));
    search->changed = true;
    if (json_bool(call->body, "downloading", false))
        own_work_downloading(scheduler, search);
    answer(scheduler, call, NULL);
    return true;
}

static void note_checkpoint(Scheduler *scheduler, Search *search, Work *work, const Json *notes) {
    double epoch = json_number(notes, "checkpoint_epoch", 0),
           save_s = json_number(notes, "save_s", 0);
    if (isfinite(epoch) && epoch > 0) {
        work->record->checkpoint_epoch = epoch;
        work->saved_at = scheduler->now;
        standing_update(search, work->record);
    }
    if (isfinite(save_s) && save_s > 0) {
        work->save_s = save_s;
        study_note_save_cost(search->study, save_s);
    }
}

bool take_notes(Scheduler *scheduler, Search *search, Call *call, Error *error) {
    Work *work = attempt_of_call(search, call, error);
    if (!work)
        return false;
    TrialRecord *record = work->record;
    const Json *facts = json_get(call->body, "facts"), *warning = json_get(call->body, "warning");
    note_checkpoint(scheduler, search, work, call->body);
    if (facts) {
        record->facts = record->facts ? record->facts : json_object();
        json_merge(record->facts, facts);
    }
    if (json_string(warning, "message", NULL))
        search_warn(scheduler, search, json_string(warning, "kind", "note"),
                    json_string(warning, "message", NULL));
    work_save(scheduler, search, work);
    answer(scheduler, call, NULL);
    return true;
}
