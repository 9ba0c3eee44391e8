#include "storage/records.h"

#include <math.h>

#include "storage/columns.h"

static const char *const state_names[SEARCH_STATE_COUNT] = {"preparing", "running", "paused",
                                                            "completed", "failed",  "cancelled"};

SearchRecord *search_record_new(void) {
    SearchRecord *record = g_rc_box_new0(SearchRecord);
    record->ended_at = NAN;
    return record;
}

static void clear_search(void *record) {
    columns_clear(&search_table, record);
}

void search_record_release(SearchRecord *record) {
    g_rc_box_release_full(record, clear_search);
}

TrialRecord *trial_record_new(void) {
    TrialRecord *record = g_rc_box_new0(TrialRecord);
    record->tier = TIER_UNRANKED;
    record->objective = record->best_epoch = record->started_at = record->ended_at = NAN;
    return record;
}

static void clear_trial(void *record) {
    columns_clear(&trial_table, record);
}

void trial_record_release(TrialRecord *record) {
    g_rc_box_release_full(record, clear_trial);
}

const char *search_state_name(SearchState state) {
    return state_names[state];
}

bool search_state_from_name(const char *name, SearchState *state) {
    for (SearchState candidate = 0; candidate < SEARCH_STATE_COUNT; candidate++)
        if (g_strcmp0(name, state_names[candidate]) == 0) {
            *state = candidate;
            return true;
        }
    return false;
}

Json *search_record_json(const SearchRecord *record) {
    static const char *const nulls[] = {"kind",       "objective",    "error", "best",
                                        "importance", "confirmation", "test"};
    static const char *const lists[] = {"summary", "failures", "warnings"};
    Json *search = json_object();
    json_set_string(search, "name", record->name);
    json_set_string(search, "state", search_state_name(record->state));
    json_set_string(search, "message", record->message);
    json_set_number(search, "created_at", record->created_at);
    json_add(search, "ended_at", json_optional_number(record->ended_at));
    json_set_number(search, "elapsed_s", record->elapsed_s);
    json_add(search, "counts", json_object());
    Json *progress = json_add(search, "progress", json_object());
    json_add(progress, "fraction",
             json_optional_number(record->state == SEARCH_COMPLETED ? 1 : NAN));
    json_add(progress, "seconds_left", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(nulls); i++)
        json_add(search, nulls[i], NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        json_add(search, lists[i], json_array());
    json_set_number(search, "epochs_trained", 0);
    json_set_number(search, "epochs_saved", 0);
    json_merge(search, record->shown);
    json_add(search, "spec", json_copy(record->spec));
    return search;
}
