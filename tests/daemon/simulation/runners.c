/* Runners, and the network between them and the daemon. */
#include <math.h>

#include "tests/daemon/simulation/simulation.h"

typedef struct {
    Call call;
    Sim *sim;
    Runner *runner;
    guint index;
    Json *body;
} Packet;

static void clear_message(void *message) {
    cJSON_Delete(((Message *)message)->body);
}

void runner_free(void *data) {
    Runner *runner = data;
    g_free(runner->search);
    g_strfreev(runner->gpus);
    g_array_unref(runner->spool);
    g_free(runner);
}

void packet_free(void *packet) {
    cJSON_Delete(((Packet *)packet)->body);
    g_free(packet);
}

double reported_value(AttemptId id, double epoch) {
    return (double)((id.trial * 7919) % 13) * 1e4 + (100 - epoch) * 100 +
           (double)(id.attempt % 100);
}

static Json *spool(Runner *runner, CallKind kind) {
    Message message = {kind, json_object()};
    json_set_number(message.body, "attempt", (double)runner->id.attempt);
    g_array_append_val(runner->spool, message);
    return message.body;
}

static void end(Runner *runner, const char *failure) {
    Json *body = spool(runner, CALL_FINISH);
    if (failure)
        json_set_string(json_add(body, "failure", json_object()), "kind", failure);
    runner->ended = true;
}

static Runner *find(const GPtrArray *runners, AttemptId id) {
    for (guint i = runners->len; i-- > 0;) {
        Runner *runner = runners->pdata[i];
        if (runner->id.search == id.search && runner->id.trial == id.trial &&
            (runner->id.attempt == id.attempt || id.attempt == 0))
            return runner;
    }
    return NULL;
}

static Runner *runner_new(Sim *sim, const Action *action) {
    g_auto(GStrv) path = g_strsplit(json_string(action->document, "path", ""), "/", -1);
    const char *gpus = json_string(json_get(action->document, "env"), "CUDA_VISIBLE_DEVICES", "");
    Runner *runner = g_new0(Runner, 1);
    runner->id = action->attempt;
    runner->search = g_strdup(path[4]);
    runner->gpus = g_strsplit(gpus, ",", -1);
    runner->share = (int)(WHOLE_GPU * fmin(1, sim->shares[runner->search[1] - '0']));
    runner->epoch = runner->from_epoch = json_number(action->document, "from_epoch", 0);
    runner->spool = g_array_new(false, false, sizeof(Message));
    g_array_set_clear_func(runner->spool, clear_message);
    g_ptr_array_add(sim->runners, runner);
    return runner;
}

static void watch(Sim *sim, Runner *runner) {
    runner->watched = true;
    if (!g_ptr_array_find(sim->active, runner, NULL))
        g_ptr_array_add(sim->active, runner);
}

static void recover(Sim *sim, Runner *runner) {
    runner->runner_lives = true;
    runner->tree_lives &= sim->bug == BUG_RECOVERY_SPARES_THE_TREE;
    if (!runner->ended)
        end(runner, "lost");
}

void runners_perform(Sim *sim, const Action *action) {
    bool is_new = action->kind == ACTION_LAUNCH;
    Runner *runner = is_new ? NULL : find(sim->runners, action->attempt);
    if (action->document) {
        runner = runner ? runner : runner_new(sim, action);
        watch(sim, runner);
    }
    if (!runner)
        return;
    if (is_new) {
        check_launch(sim, runner);
        runner->runner_lives = runner->tree_lives = true;
        sim->resumes += runner->from_epoch > 0;
    } else if (action->kind == ACTION_RECOVER) {
        recover(sim, runner);
    } else if (action->kind == ACTION_STOP) {
        runner->asked_to_stop = true;
    } else if (action->kind == ACTION_UNWATCH) {
        runner->watched = false;
    }
}

static void train(Sim *sim, Runner *runner) {
    const Message *last =
        runner->spool->len ? &g_array_index(runner->spool, Message, runner->spool->len - 1) : NULL;
    const char *verdict = last && last->action ? last->action : "continue";
    if (g_str_equal(verdict, "pause"))
        json_set_number(spool(runner, CALL_NOTES), "checkpoint_epoch", runner->epoch);
    bool fails = !sim->calm && chance(sim, 0.02);
    if (runner->asked_to_stop || fails || !g_str_equal(verdict, "continue") ||
        runner->epoch == SIM_EPOCHS) {
        runner->tree_lives = false;
        end(runner, runner->asked_to_stop ? "lost" : fails ? "exception" : NULL);
        return;
    }
    Json *body = spool(runner, CALL_REPORT);
    json_set_number(body, "epoch", ++runner->epoch);
    json_set_number(body, "epochs", SIM_EPOCHS);
    json_set_bool(body, "resumable", true);
    json_set_number(json_add(body, "metrics", json_object()), "loss",
                    reported_value(runner->id, runner->epoch));
}

static void on_answer(Call *call, const Json *answer, const Error *error) {
    Packet *packet = call->context;
    Sim *sim = packet->sim;
    Runner *runner = packet->runner;
    bool heard = runner->runner_lives && packet->index == runner->delivered &&
                 (sim->calm || chance(sim, 0.9));
    if (answer)
        check_acknowledged(sim, runner, &g_array_index(runner->spool, Message, packet->index),
                           answer);
    bool stale = error && error->kind != ERROR_UNAVAILABLE;
    sim->stale_refusals += stale;
    sim->failed_commits += error && !stale;
    runner->delivered += heard && answer;
    if (heard && (stale || (runner->ended && runner->delivered == runner->spool->len)))
        runner->runner_lives = false;
    g_ptr_array_remove_fast(sim->calls, packet);
}

static void send_next(Sim *sim, Runner *runner) {
    const Message *message = &g_array_index(runner->spool, Message, runner->delivered);
    Packet *packet = g_new(Packet, 1);
    *packet = (Packet){
        .sim = sim, .runner = runner, .index = runner->delivered, .body = json_copy(message->body)};
    packet->call = (Call){message->kind, runner->search,    runner->id.trial, runner->id.search,
                          packet->body,  .done = on_answer, .context = packet};
    g_ptr_array_add(sim->network, packet);
}

void network_deliver(Sim *sim) {
    if (sim->network->len == 0)
        return;
    /* Mostly the newest, so that others get very late. */
    guint index = chance(sim, 0.8) ? sim->network->len - 1 : pick(sim, sim->network->len);
    Packet *packet = g_ptr_array_steal_index(sim->network, index);
    if (!sim->calm && chance(sim, 0.1)) {
        packet_free(packet);
        return;
    }
    if (sim->bug == BUG_MESSAGES_TAKE_THE_LATEST_ATTEMPT) {
        AttemptId any = {packet->runner->id.search, packet->runner->id.trial};
        json_set_number(packet->body, "attempt", (double)find(sim->runners, any)->id.attempt);
    }
    g_ptr_array_add(sim->calls, packet);
    sim_step(sim, (Event){EVENT_CALL, .call = &packet->call});
}

void runner_act(Sim *sim, Runner *runner) {
    if (!runner->runner_lives) {
        bool was_watched = runner->watched && sim->bug != BUG_DEATHS_GO_UNSEEN;
        runner->watched = false;
        g_ptr_array_remove_fast(sim->active, runner);
        if (was_watched)
            sim_step(sim, (Event){EVENT_GONE, .attempt = runner->id});
    } else if ((!sim->calm && chance(sim, 0.01)) ||
               (runner->ended && runner->delivered == runner->spool->len)) {
        runner->runner_lives = false;
    } else if (runner->delivered < runner->spool->len && (runner->ended || chance(sim, 0.9))) {
        send_next(sim, runner);
        if (chance(sim, 0.7))
            network_deliver(sim);
    } else {
        train(sim, runner);
    }
}
