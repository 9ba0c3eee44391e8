#include "scheduler/ledger.h"

#include "scheduler/core/restore.h"

struct Ledger {
    Scheduler *scheduler;
    Store *store;
    World world;
    Update *update;
    Error held;
};

Ledger *ledger_open(Scheduler *scheduler, Store *store, const World *world, double now,
                    Error *error) {
    Ledger *ledger = g_memdup2(&(Ledger){scheduler, store, *world, update_new()}, sizeof(Ledger));
    if (restore_all(scheduler, store, now, ledger->update, error))
        return ledger;
    ledger_close(ledger);
    return NULL;
}

void ledger_close(Ledger *ledger) {
    update_free(ledger->update);
    g_free(ledger);
}

const char *ledger_held(const Ledger *ledger) {
    return ledger->held.kind == ERROR_NONE ? NULL : ledger->held.message;
}

/* Returns whether the call goes on to the core. */
static bool admit(Ledger *ledger, Call *call) {
    Error error;
    bool loads = call->kind == CALL_RESUME;
    if (loads)
        ledger_commit(ledger);
    if (ledger_held(ledger))
        call->done(call, NULL, &ledger->held);
    else if (loads && !restore_ended(ledger->scheduler, ledger->store, call->search, &error))
        call->done(call, NULL, &error);
    else
        return true;
    return false;
}

void ledger_step(Ledger *ledger, const Event *event) {
    /* A submission may reuse the name of a folder that is about to be deleted. */
    if (event->kind == EVENT_CALL && event->call->kind == CALL_SUBMIT)
        ledger_commit(ledger);
    /* Clients can't report during a hold, so their time must not run out in one. */
    if (event->kind == EVENT_TICK && ledger_held(ledger))
        return;
    if (event->kind != EVENT_CALL || admit(ledger, event->call))
        scheduler_step(ledger->scheduler, event, ledger->update);
}

static bool store_update(Ledger *ledger, Error *error) {
    GArray *folders = ledger->update->folders;
    for (; folders->len > 0; g_array_remove_index(folders, 0))
        if (!ledger->world.make_folder(ledger->world.context, &g_array_index(folders, NewFolder, 0),
                                       error))
            return false;
    return writes_commit(ledger->update->writes, ledger->store, error);
}

/* Repeating a submission or an `ask` would make a second search or trial, so those wait. */
static void refuse_repeatable_calls(Ledger *ledger) {
    GArray *actions = ledger->update->actions;
    for (guint i = actions->len; i-- > 0;) {
        Call *call = g_array_index(actions, Action, i).call;
        if (!call || call->kind == CALL_SUBMIT || call->kind == CALL_ASK)
            continue;
        g_array_remove_index(actions, i);
        call->done(call, NULL, &ledger->held);
    }
}

static void perform_all(Ledger *ledger, Update *update) {
    for (guint i = 0; i < update->actions->len; i++) {
        Action *action = &g_array_index(update->actions, Action, i);
        if (action->kind == ACTION_REPLY)
            action->call->done(action->call, action->document, action->error);
        else
            ledger->world.perform(ledger->world.context, action);
    }
}

void ledger_commit(Ledger *ledger) {
    while (ledger->update->actions->len > 0 || !writes_empty(ledger->update->writes)) {
        Error cause;
        if (!store_update(ledger, &cause)) {
            error_set(&ledger->held, ERROR_UNAVAILABLE,
                      "nothing can be stored in FTHPO_HOME (%s). Searches are held, and carry on "
                      "once that is mended; check the disk's free space",
                      cause.message);
            refuse_repeatable_calls(ledger);
            return;
        }
        ledger->held.kind = ERROR_NONE;
        Update *update = ledger->update;
        ledger->update = update_new();
        perform_all(ledger, update);
        update_free(update);
    }
}
