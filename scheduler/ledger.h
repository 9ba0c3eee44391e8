/* Drives the core: steps gather into one update, which is committed first and acted on second.
 *
 * Where a commit fails, the update stays, and the ledger is held: new calls are refused, and so are
 * the waiting ones that are safe to repeat. Memory is then ahead of the disk, but nobody has been
 * told, and nothing has been done. The next commit that succeeds ends the hold. */
#pragma once

#include "scheduler/core/step.h"

typedef struct Ledger Ledger;

typedef struct {
    void *context;
    bool (*make_folder)(void *context, const NewFolder *folder, Error *error);
    /* Every action but a reply. It may take the action's members, and may step again. */
    void (*perform)(void *context, Action *action);
} World;

/* Restores the scheduler, which it borrows, as it does the store. */
Ledger *ledger_open(Scheduler *scheduler, Store *store, const World *world, double now,
                    Error *error);
/* Calls that still wait are dropped unanswered. */
void ledger_close(Ledger *ledger);

void ledger_step(Ledger *ledger, const Event *event);
void ledger_commit(Ledger *ledger);
/* Why nothing can be stored, or NULL. */
const char *ledger_held(const Ledger *ledger);
