/* What a trial's child says, by report line or on the socket, and what it is told in return. */
#pragma once

#include "trial-runner/outbox.h"

typedef struct {
    Outbox *outbox;
    double epoch, best;
    bool has_objective; /* it was reported at least once */
    bool waits;         /* the latest report came on the socket, so the child stops by itself */
    bool halted;        /* it has saved what it must, and waits to be ended */
    bool warned;
    int runs_begun;
    Json *failure;        /* the first that it declared */
    char *rank_traceback; /* the first that a rank raised; it counts only if the command fails */
} Dialogue;

Dialogue dialogue_open(Outbox *outbox);
void dialogue_close(Dialogue *dialogue);

/* A ReportFound and a MessageHandler, whose context is the Dialogue. */
void dialogue_on_line(void *context, const GString *text, bool starts_line);
Json *dialogue_on_message(void *context, Json *message);

/* True once the child is to be ended, through no fault of its own. */
bool dialogue_is_over(const Dialogue *dialogue);
