/* The scheduler's core: an event goes in, and what to store and what to do comes out. It reads no
 * clock, file or socket. Whoever drives it commits an update's writes first and performs its
 * actions second (see ledger.h).
 *
 * A trial's states:   queued -> running -> completed | pruned | failed | cancelled
 *                     running -> paused -> running | queued | pruned
 *                     running -> queued (a retry);  queued -> cancelled
 *
 * Invariants:
 * - A trial holds its grant from its launch until its runner says that the process tree is gone.
 * - Only a trial's latest attempt, while it runs, changes anything.
 * - Everything that a decision rests on is stored, so a restored scheduler carries on alike. */
#pragma once

#include "scheduler/core/machine.h"
#include "search/plan.h"
#include "storage/writes.h"
#include "web/service.h"
#include "web/tokens.h"

typedef struct Scheduler Scheduler;

/* Why a runner is gone, where its launcher knows. */
typedef enum {
    GONE_UNEXPLAINED, /* costs a retry */
    GONE_PREEMPTED,   /* costs none */
    GONE_TIME_LIMIT,
    GONE_CANCELLED, /* from outside */
    GONE_NO_MEMORY,
    GONE_UNLAUNCHED, /* no process ever started */
    GONE_REFUSED,    /* the same, and a retry would fare no better */
} GoneCause;

typedef enum { EVENT_CALL, EVENT_TICK, EVENT_GONE, EVENT_PLANNED, EVENT_GPUS } EventKind;

typedef struct {
    EventKind kind;
    double now;
    int64_t free_bytes; /* on the home's disk */

    Call *call;

    AttemptId attempt; /* EVENT_GONE; its search for EVENT_PLANNED */
    GoneCause cause;
    const char *detail;

    Planning *planning; /* fitted; the core takes it */

    const GArray *gpus; /* GpuReadings */
    double read_since;  /* when that reading began */
} Event;

typedef enum {
    ACTION_REPLY,
    ACTION_LAUNCH,  /* start a runner for `job`, and watch it */
    ACTION_ADOPT,   /* watch the runner that an earlier daemon started */
    ACTION_RECOVER, /* start `recover` for `job` on this machine, and watch it */
    ACTION_STOP,    /* ask the attempt's runner to end */
    ACTION_UNWATCH,
    ACTION_FIT,     /* fit `planning` off the loop, and bring it back as EVENT_PLANNED */
    ACTION_DELETE,  /* a folder under the home */
    ACTION_CHANGED, /* tell whoever watches the search named by `text` */
} ActionKind;

typedef struct {
    ActionKind kind;
    AttemptId attempt;
    Call *call;
    Error *error;
    Json *document; /* a reply's answer, or the job */
    Json *slurm;    /* the job's sbatch options, where it is a cluster's */
    Planning *planning;
    char *text;
} Action;

typedef struct {
    char *folder; /* made anew */
    Json *files;  /* documents by file name */
} NewFolder;

typedef struct {
    GArray *folders; /* NewFolders, which reach the disk before the writes */
    Writes *writes;
    GArray *actions;
} Update;

Update *update_new(void);
void update_free(Update *update);
void action_clear(Action *action);

typedef struct {
    const char *home;
    const char *secret;
    const char *trainer; /* the built-in trainer's path */
    bool trainer_has_cuda;
} SchedulerSetup;

/* Takes the machine; borrows the setup's strings. */
Scheduler *scheduler_new(const SchedulerSetup *setup, Machine *machine);
void scheduler_free(Scheduler *scheduler);

/* Adds to `update`, which may already hold earlier steps' results. */
void scheduler_step(Scheduler *scheduler, const Event *event, Update *update);
