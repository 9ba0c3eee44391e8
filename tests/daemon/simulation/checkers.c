/* The invariants, each judged from the simulated processes and the database alone. */
#include "storage/statements.h"
#include "tests/daemon/simulation/simulation.h"

static void require(Sim *sim, bool holds, const char *invariant) {
    if (!holds && !sim->violation)
        sim->violation = g_strdup(invariant);
}

static bool has_row(Query *query) {
    g_autoptr(Query) ended = query;
    return query_next(ended);
}

static char *trial_key(AttemptId id) {
    return g_strdup_printf("%" G_GINT64_FORMAT "/%" G_GINT64_FORMAT, id.search, id.trial);
}

static void check_resources(Sim *sim, const Runner *runner) {
    int trees = 0, used[4] = {0};
    for (guint i = 0; i < sim->runners->len; i++) {
        const Runner *other = sim->runners->pdata[i];
        if (!other->tree_lives)
            continue;
        trees++;
        require(sim, other->id.search != runner->id.search || other->id.trial != runner->id.trial,
                "a trial runs twice at once");
        for (int card = 0; runner->gpus[card]; card++)
            used[card] += g_strv_contains((const char *const *)other->gpus, runner->gpus[card])
                              ? other->share
                              : 0;
    }
    require(sim, trees < sim->slots, "more trials run than there are slots");
    for (int card = 0; runner->gpus[card]; card++)
        require(sim, used[card] + runner->share <= WHOLE_GPU, "a GPU share is granted twice");
}

void check_launch(Sim *sim, const Runner *runner) {
    g_autofree char *key = trial_key(runner->id);
    check_resources(sim, runner);
    require(sim, !g_hash_table_contains(sim->endings, key), "a trial that has ended runs again");
    require(sim,
            has_row(store_query(
                sim->store, "SELECT 1 FROM trials WHERE search = ? AND number = ? AND attempt >= ?",
                "iii", runner->id.search, runner->id.trial, runner->id.attempt)),
            "an attempt starts before it is stored");
}

static bool is_stored(Sim *sim, const Runner *runner, double epoch) {
    /* A later attempt, or the retry that waits to be one, replaces the epochs past its checkpoint.
     */
    return has_row(store_query(
        sim->store,
        "SELECT 1 FROM reports WHERE search = ?1 AND trial = ?2 AND epoch = ?4 AND value = ?5"
        " UNION ALL SELECT 1 FROM trials WHERE search = ?1 AND number = ?2"
        " AND (attempt > ?3 OR state IN ('queued', 'cancelled'))",
        "iiidd", runner->id.search, runner->id.trial, runner->id.attempt, epoch,
        reported_value(runner->id, epoch)));
}

void check_acknowledged(Sim *sim, const Runner *runner, Message *message, const Json *answer) {
    const char *action = g_intern_string(json_string(answer, "action", NULL));
    if (message->kind == CALL_REPORT) {
        require(sim, is_stored(sim, runner, json_number(message->body, "epoch", 0)),
                "an acknowledged report is not stored");
        bool is_last = message == &g_array_index(runner->spool, Message, runner->spool->len - 1);
        require(sim, !message->action || message->action == action || !is_last,
                "a repeat gets another answer");
        message->action = action;
    }
    if (message->kind == CALL_FINISH &&
        has_row(store_query(sim->store,
                            "SELECT 1 FROM trials WHERE search = ? AND number = ? AND state IN"
                            " ('completed', 'pruned', 'failed', 'cancelled')",
                            "ii", runner->id.search, runner->id.trial)))
        g_hash_table_add(sim->endings, trial_key(runner->id));
}

bool check_all_ended(Sim *sim) {
    return !has_row(
        store_query(sim->store,
                    "SELECT 1 FROM searches WHERE ended_at IS NULL UNION ALL"
                    " SELECT 1 FROM trials WHERE state IN ('queued', 'running', 'paused')",
                    ""));
}

void check_final_state(Sim *sim) {
    require(sim, check_all_ended(sim), "a trial or a search never ends");
    for (guint i = 0; i < sim->runners->len; i++) {
        const Runner *runner = sim->runners->pdata[i];
        require(sim, !runner->tree_lives, "a process is left behind");
        for (guint j = 0; j < runner->spool->len; j++) {
            const Message *message = &g_array_index(runner->spool, Message, j);
            require(sim,
                    !message->action ||
                        is_stored(sim, runner, json_number(message->body, "epoch", 0)),
                    "an acknowledged report is lost");
        }
    }
    require(
        sim,
        !has_row(store_query(
            sim->store,
            "SELECT 1 FROM reports JOIN trials ON trials.search = reports.search AND number = trial"
            " WHERE CAST(value AS INTEGER) % 100 != reports.attempt % 100"
            " OR (epoch > from_epoch AND reports.attempt != trials.attempt)",
            "")),
        "a stale attempt has written");
    require(sim,
            !has_row(store_query(
                sim->store,
                "SELECT 1 FROM trials WHERE state = 'completed' AND length != (SELECT count(*)"
                " FROM reports WHERE reports.search = trials.search AND trial = number)",
                "")),
            "a completed trial lacks an epoch");
}
