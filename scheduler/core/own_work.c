#include "scheduler/core/own_work.h"

#include "scheduler/core/attempts.h"
#include "scheduler/core/searches.h"

Json *own_work_request(const Search *search) {
    const Spec *spec = search->spec;
    Json *request = json_object();
    json_add(request, "settings", json_copy(spec->finetune));
    json_add(request, "space", space_extremes(&spec->space));
    json_set_string(request, "workdir", spec->workdir);
    json_set_number(request, "seed", (double)spec->seed);
    if (spec->objective.metric)
        json_set_string(request, "objective", spec->objective.metric);
    json_set_bool(request, "weights", !search->record->is_check);
    return request;
}

void own_work_prepare(Scheduler *scheduler, Search *search) {
    Work *work = trial_create(scheduler, search, 0, json_object(), 0);
    work->record->threads = scheduler->machine->cores->len;
}

void own_work_score(Scheduler *scheduler, Search *search, int winner) {
    Work *work = trial_create(scheduler, search, 0, study_params(search->study, winner), 0);
    work->record->attempt = search->record->own_attempts;
}

void own_work_downloading(Scheduler *scheduler, Search *search) {
    if (search->submitter && !search->record->is_check)
        search_answer_submitter(scheduler, search);
}

static bool accept_preparation(Scheduler *scheduler, Search *search, Json *facts, Error *error) {
    SearchRecord *record = search->record;
    if (!spec_set_objective(search->spec, json_string(facts, "objective", ""), error))
        return false;
    record->prepared = true;
    record->has_test = json_bool(facts, "has_test", false);
    json_set(record->shown, "summary", json_copy(json_get(facts, "summary")));
    search_store_spec(scheduler, search);
    if (record->state == SEARCH_PREPARING)
        search_begin(scheduler, search);
    return true;
}

static void refuse_preparation(Scheduler *scheduler, Search *search, const Error *cause) {
    Json *shown = json_set(search->record->shown, "error", json_object());
    json_set_string(shown, "message", cause->message);
    json_set_string(shown, "field", cause->field[0] ? cause->field : NULL);
    json_set_bool(shown, "input", cause->kind == ERROR_INPUT);
    search_set_state(scheduler, search, SEARCH_FAILED, cause->message);
    if (search->submitter) {
        refuse(scheduler, g_steal_pointer(&search->submitter), cause);
        search->record->is_check = true; /* which leaves nothing behind */
    }
}

static Error error_of(const Json *failure) {
    Error error;
    const char *traceback = json_string(failure, "traceback", "");
    bool input = json_bool(failure, "input", false);
    error_in_field(&error, json_string(failure, "field", ""), "%s%s%s",
                   json_string(failure, "message", ""), !input && *traceback ? "\n" : "",
                   input ? "" : traceback);
    error.kind = input ? ERROR_INPUT : ERROR_SYSTEM;
    return error;
}

static void end_preparation(Scheduler *scheduler, Search *search, Json *facts,
                            const Json *failure) {
    Error error = failure ? error_of(failure) : (Error){0};
    if (failure || !accept_preparation(scheduler, search, facts, &error))
        refuse_preparation(scheduler, search, &error);
    else if (search->submitter)
        search_answer_submitter(scheduler, search);
}

static void end_scoring(Scheduler *scheduler, Search *search, Json *facts, const Json *failure) {
    json_set(search->record->shown, "test", json_take(facts, "test"));
    if (failure) {
        g_autofree char *message = g_strconcat("the winner could not be scored on the test file: ",
                                               json_string(failure, "message", ""), NULL);
        search_warn(scheduler, search, "test_failed", message);
    }
    search_end(scheduler, search, SEARCH_COMPLETED, search->record->message);
}

void own_work_ended(Scheduler *scheduler, Search *search, Work *work, const Json *failure) {
    g_autoptr(Json) facts = g_steal_pointer(&work->record->facts);
    work->record->failure = json_copy(failure);
    trial_end(scheduler, search, work, failure ? TRIAL_FAILED : TRIAL_COMPLETED);
    if (search->record->prepared)
        end_scoring(scheduler, search, facts, failure);
    else
        end_preparation(scheduler, search, facts, failure);
}

void own_work_called_off(Scheduler *scheduler, Search *search) {
    if (!search_has_ended(search->record->state))
        search_end(scheduler, search, SEARCH_COMPLETED, search->record->message);
}
