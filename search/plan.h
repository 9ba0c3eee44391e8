/* What a trial does after a report, and what a free slot does. */
#pragma once

#include "search/study.h"

typedef enum {
    VERDICT_CONTINUE,
    VERDICT_STOP,  /* the trial ends as pruned */
    VERDICT_PAUSE, /* only for a resumable trial */
    /* Saving would cost more than training again: tell the child `stop`, and record the trial as
     * paused. Only for a resumable trial, and only once both costs have been noted. */
    VERDICT_SHELVE,
} Verdict;

/* For a running trial whose objective was just reported. Quick enough for the loop. */
Verdict plan_verdict(Study *study, int number);

typedef enum {
    PLAN_START,  /* study_add(params, repeats), and run it */
    PLAN_RESUME, /* run `trial` from its checkpoint_epoch, which may be 0; truncate it there */
    PLAN_WAIT,   /* nothing until a queued or running trial reports or ends */
    PLAN_DONE,   /* nothing is queued or running; paused trials become pruned */
    PLAN_AGAIN,  /* the history has overtaken this plan: begin another */
} PlanKind;

typedef struct {
    PlanKind kind;
    int trial;
    Json *params; /* the caller owns them */
    int repeats;
    char reason[160]; /* for PLAN_DONE, such as "all 6 settings of the space were tried" */
} Plan;

/* Planning has three steps, so that fitting a model never holds up the loop. Have one under way
 * for a study at a time, and record its outcome before the next begins. */
typedef struct Planning Planning;

/* Cheap: copies a bounded part of the history. */
Planning *planning_begin(Study *study);
/* Where false, planning_fit takes microseconds. */
bool planning_is_slow(const Planning *planning);
/* Touches nothing but `planning`, so any thread may run it, even once the study and spec are freed.
 */
void planning_fit(Planning *planning);
/* Frees `planning`. The history may have moved on since it began. */
Plan planning_finish(Study *study, Planning *planning);
/* In place of planning_finish, where the plan is no longer wanted. */
void planning_free(Planning *planning);
/* All three steps at once; never PLAN_AGAIN. */
Plan plan_next(Study *study);
