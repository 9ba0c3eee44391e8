/* What is stored of a search and of a trial. Records are counted references, so a pending write
 * keeps one alive and stores it as it is at the commit. Times are Unix seconds; NAN stands for
 * "none" in every double that can be absent. */
#pragma once

#include "common/json.h"
#include "search/trial.h"

typedef enum {
    SEARCH_PREPARING,
    SEARCH_RUNNING,
    SEARCH_PAUSED,
    SEARCH_COMPLETED,
    SEARCH_FAILED,
    SEARCH_CANCELLED,
    SEARCH_STATE_COUNT,
} SearchState;

typedef struct {
    int64_t id; /* never used again, even by a new database */
    char *name;
    Json *spec;
    SearchState state;
    char *message;
    Json *shown; /* members of the API's search object: kind, objective, summary, warnings… */
    double created_at, ended_at, elapsed_s;
    bool prepared;
    bool has_test;
    bool is_check;        /* never listed, and deleted once it has been answered */
    int64_t forgiven;     /* failures up to this trial came before a `resume`, and stop nothing */
    int64_t own_attempts; /* how many trial 0 has had */
    bool write_pending;
} SearchRecord;

/* Ranking order: by tier, then score, then number. */
typedef enum { TIER_CONFIRMED, TIER_TRIED, TIER_REPEAT, TIER_UNRANKED } Tier;

typedef struct {
    int64_t search, number; /* number 0 is the search's own work */
    TrialState state;
    Json *params;
    int64_t seed, repeats;
    int64_t tier;
    double score; /* lower is better */
    double objective, best_epoch;
    Json *facts;
    Json *failure;   /* may be set while it still runs, once its fate is sealed */
    char *signature; /* of a failed trial; equal for equal failures */
    double started_at, elapsed_s;
    double ended_at; /* of its last attempt, also while it may still go on */
    bool has_weights;

    /* How it goes on. */
    int64_t faults; /* retries used */
    int64_t threads;
    double length, checkpoint_epoch;
    bool resumable;
    bool suspended; /* paused with its search, not by early stopping */
    Json *reported; /* metric names, while none was the objective */

    /* The latest attempt. */
    int64_t attempt;
    double attempt_at, from_epoch;
    Json *grant;
    char *device;
    int64_t verdict; /* the latest, given at verdict_epoch */
    double verdict_epoch;
    bool cancelling;

    bool write_pending;
} TrialRecord;

SearchRecord *search_record_new(void);
void search_record_release(SearchRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SearchRecord, search_record_release)
TrialRecord *trial_record_new(void);
void trial_record_release(TrialRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TrialRecord, trial_record_release)

const char *search_state_name(SearchState state);
bool search_state_from_name(const char *name, SearchState *state);
static inline bool search_has_ended(SearchState state) {
    return state >= SEARCH_COMPLETED;
}

/* The API's search object, with no trials counted. */
Json *search_record_json(const SearchRecord *record);
