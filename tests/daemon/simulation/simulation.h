/* The real core, ledger and database in a simulated world, where a seed decides when the daemon and
 * the runners die, which messages are lost, late or doubled, and when writes fail. */
#pragma once

#include "scheduler/ledger.h"

enum { SIM_EPOCHS = 4, SIM_MOST_SEARCHES = 3 };

/* Faults in the world that the product doesn't claim to survive; a checker must notice each. */
typedef enum {
    BUG_NONE,
    BUG_RECOVERY_SPARES_THE_TREE,
    BUG_DATABASE_DROPS_REPORTS,
    BUG_MESSAGES_TAKE_THE_LATEST_ATTEMPT,
    BUG_DEATHS_GO_UNSEEN,
    BUG_COUNT,
} PlantedBug;

typedef struct {
    CallKind kind;
    Json *body;
    const char *action; /* what a report was answered */
} Message;

/* One attempt's processes and spool. */
typedef struct {
    AttemptId id;
    char *search;
    GStrv gpus;
    int share; /* thousandths of each card */
    double from_epoch, epoch;
    bool runner_lives, tree_lives, watched, asked_to_stop, ended;
    GArray *spool; /* Messages */
    guint delivered;
} Runner;

typedef struct {
    GRand *random;
    PlantedBug bug;
    int gpus, slots, search_count;
    double shares[SIM_MOST_SEARCHES];
    double now;
    bool calm; /* no more faults */
    Store *store;
    Scheduler *scheduler;
    Ledger *ledger;
    GPtrArray *runners;  /* all that ever ran */
    GPtrArray *active;   /* those that live, or are watched */
    GPtrArray *network;  /* Packets not yet delivered */
    GPtrArray *calls;    /* those the daemon holds */
    GArray *fits;        /* EVENT_PLANNEDs */
    GHashTable *endings; /* the checkers' memory of trials seen to have ended */
    char *violation;     /* the first */
    int crashes, failed_commits, stale_refusals, resumes;
} Sim;

typedef struct {
    int crashes, failed_commits, stale_refusals, resumes, attempts;
} Coverage;

/* Returns the first violated invariant, or NULL. */
char *simulate(guint32 seed, int gpus, PlantedBug bug, Coverage *coverage);

static inline bool chance(Sim *sim, double probability) {
    return g_rand_double(sim->random) < probability;
}
static inline guint pick(Sim *sim, guint count) {
    return (guint)g_rand_int_range(sim->random, 0, (gint32)count);
}
void sim_step(Sim *sim, Event event);

/* runners.c */
void runner_free(void *data);
void packet_free(void *packet);
void runners_perform(Sim *sim, const Action *action);
void runner_act(Sim *sim, Runner *runner);
void network_deliver(Sim *sim);
/* It names its attempt and epoch, so a stored value shows who wrote it. */
double reported_value(AttemptId id, double epoch);

/* checkers.c; they look at the world and the database, never at the scheduler. */
void check_launch(Sim *sim, const Runner *runner);
void check_acknowledged(Sim *sim, const Runner *runner, Message *message, const Json *answer);
bool check_all_ended(Sim *sim);
void check_final_state(Sim *sim);
