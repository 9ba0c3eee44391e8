/* The core's memory, and the small moves that every part of it makes. Private to this folder. */
#pragma once

#include "scheduler/core/doubts.h"
#include "scheduler/core/step.h"

/* Below this nothing new starts, which leaves the database room to record what is running. */
#define LOW_DISK_BYTES (INT64_C(128) << 20)

/* A trial that has not ended. */
typedef struct {
    TrialRecord *record;
    Json *progress;
    double heard_at, saved_at; /* the last report, and the last checkpoint */
    double save_s;
    int64_t reports;
    int recoveries;
    double recover_at; /* 0 unless a recovery is due */
    GoneCause cause;
    char *cause_detail;
    Json *unexplained; /* a cluster job's failure, until Slurm says whether it caused that */
} Work;

/* A search that has not ended, or whose last trials are still exiting. */
typedef struct {
    SearchRecord *record;
    Spec *spec;
    Study *study;
    Need need;
    char *unfit;       /* why this machine can't run a restored search */
    GHashTable *works; /* by number */
    GQueue queue;      /* Works that wait to start */
    int running;
    Doubts *doubts;

    Planning *planning; /* being fitted; not ours until it comes back */
    Plan ready;
    bool has_ready;
    bool waiting; /* the method wants news before it plans again */

    Call *submitter; /* waits for the preparation */
    GQueue asks;
    Shortage shortage;
    double served; /* seconds of the whole machine */
    double saved_at;
    bool changed;
    Json *insights; /* cached */
    double insights_at;
    bool insights_are_stale;
} Search;

struct Scheduler {
    SchedulerSetup setup;
    Machine *machine;
    GPtrArray *searches;
    GHashTable *ended; /* the other searches' records, by name */
    int64_t last_id;
    double now;
    int64_t free_bytes;
    Update *update; /* of the step under way */
};

/* Takes the spec, and a reference to the record. */
Search *search_load(Scheduler *scheduler, SearchRecord *record, Spec *spec, const Json *prior);
void search_unload(Scheduler *scheduler, Search *search);
Search *search_named(const Scheduler *scheduler, const char *name);
Search *search_with_id(const Scheduler *scheduler, int64_t id);
/* Loaded or not. */
SearchRecord *search_record_named(const Scheduler *scheduler, const char *name);
void search_save(Scheduler *scheduler, Search *search);
void search_set_state(Scheduler *scheduler, Search *search, SearchState state, const char *message);
/* The history moved on, so an earlier plan may no longer be the best. */
void search_reconsider(Search *search);
/* Adds a warning to the stored ones, unless it is there. */
void search_warn(Scheduler *scheduler, Search *search, const char *kind, const char *message);

/* Takes a reference to the record. */
Work *work_add(Search *search, TrialRecord *record);
Work *work_numbered(const Search *search, int64_t number);
/* A copy, so that the caller may end trials as it goes; by rising number. */
GPtrArray *works_of(const Search *search);
void work_save(Scheduler *scheduler, Search *search, Work *work);
/* Keeps the record, the study, the queue and the count of running trials in step. */
void work_set_state(Scheduler *scheduler, Search *search, Work *work, TrialState state);
AttemptId work_attempt(const Work *work);

bool search_is_external(const Search *search);
bool work_is_on_cluster(const Search *search, const Work *work);

void act(Scheduler *scheduler, Action action);
/* Takes the answer; NULL is an empty one. */
void answer(Scheduler *scheduler, Call *call, Json *document);
void refuse(Scheduler *scheduler, Call *call, const Error *error);
void delete_trial_folder(Scheduler *scheduler, const Search *search, int64_t number,
                         const char *folder);
