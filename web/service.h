/* What the HTTP side asks of the scheduler. Reads that the database can answer never come here. */
#pragma once

#include "search/spec.h"

typedef enum {
    CALL_SUBMIT,
    CALL_CHECK,
    CALL_PAUSE,
    CALL_RESUME,
    CALL_CANCEL,
    CALL_REMOVE,
    CALL_ASK,
    CALL_REPORT,
    CALL_PROGRESS,
    CALL_NOTES,
    CALL_FINISH,
} CallKind;

/* An answer to `ask` that holds no trial has one of these members. */
#define ASK_LATER "later"
#define ASK_OVER "over"

typedef struct Call Call;
struct Call {
    CallKind kind;
    const char *search;
    int64_t trial;
    int64_t runner_of; /* the search id in a runner's token; 0 for the owner */
    const Json *body;
    Spec *spec;  /* of a submission or a check; the scheduler takes it */
    Json *prior; /* the best params of the search that `start_from` names, or NULL */
    /* Called once, after what the call changed is on disk; with an error or else an answer. */
    void (*done)(Call *call, const Json *answer, const Error *error);
    void *context;
};

typedef struct {
    void *context;
    void (*call)(void *context, Call *call);
    /* These add what only memory holds, such as progress, to an object read from the database. */
    void (*describe_search)(void *context, const char *name, Json *search);
    void (*describe_trial)(void *context, const char *search, Json *trial);
    /* 0 where it doesn't know. */
    int64_t (*rank_trial)(void *context, const char *search, int64_t number);
    Json *(*describe_machine)(void *context);
    void (*shut_down)(void *context);
} Service;
