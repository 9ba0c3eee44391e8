/* One seeded run: the daemon's life, its users, and the order in which things happen. */
#include "storage/statements.h"
#include "tests/daemon/simulation/simulation.h"

enum { STORMY_MOVES_PER_TRIAL = 40, CALM_MOVES_PER_TRIAL = 600 };

void sim_step(Sim *sim, Event event) {
    event.now = sim->now += 0.001;
    event.free_bytes = INT64_MAX;
    ledger_step(sim->ledger, &event);
}

static bool make_folder(void *sim, G_GNUC_UNUSED const NewFolder *folder, Error *error) {
    return ((Sim *)sim)->calm || chance(sim, 0.8) ||
           error_set(error, ERROR_UNAVAILABLE, "disk full");
}

static void perform(void *context, Action *action) {
    Sim *sim = context;
    Event planned = {EVENT_PLANNED, .attempt = action->attempt,
                     .planning = g_steal_pointer(&action->planning)};
    if (action->kind == ACTION_FIT)
        g_array_append_val(sim->fits, planned);
    /* A daemon that dies between its commit and a launch looks the same as a runner that dies. */
    else if (action->kind != ACTION_DELETE && action->kind != ACTION_CHANGED)
        runners_perform(sim, action);
}

static void start_daemon(Sim *sim) {
    Machine *machine = machine_new();
    machine->slots = sim->slots;
    machine_add_core(machine, 0);
    for (int i = 0; i < sim->gpus; i++) {
        GpuReading card = {.index = i};
        g_snprintf(card.uuid, sizeof card.uuid, "%d", i);
        machine_add_gpu(machine, &card);
    }
    Error error;
    sim->scheduler = scheduler_new(&(SchedulerSetup){"/home", "secret", "trainer"}, machine);
    sim->ledger = ledger_open(sim->scheduler, sim->store, &(World){sim, make_folder, perform},
                              sim->now, &error);
    if (!sim->ledger)
        g_error("%s", error.message);
}

static void kill_daemon(Sim *sim) {
    ledger_close(sim->ledger);
    scheduler_free(sim->scheduler);
    g_ptr_array_set_size(sim->calls, 0);
    for (; sim->fits->len > 0; g_array_remove_index_fast(sim->fits, 0))
        planning_free(g_array_index(sim->fits, Event, 0).planning);
    for (guint i = 0; i < sim->active->len; i++) {
        Runner *runner = sim->active->pdata[i];
        runner->watched = false;
    }
}

static void run_sql(Sim *sim, const char *sql) {
    Error error;
    if (!store_run(sim->store, sql, &error))
        g_error("%s", error.message);
}

static void forget_call(Call *call, G_GNUC_UNUSED const Json *answer,
                        G_GNUC_UNUSED const Error *error) {
    g_clear_pointer(&call->spec, spec_free);
}

/* The call outlives the daemon that holds it. */
static void user_calls(Sim *sim, GPtrArray *kept, CallKind kind, int search, Spec *spec) {
    static const char *const names[SIM_MOST_SEARCHES] = {"s0", "s1", "s2"};
    Call *call =
        g_memdup2(&(Call){kind, spec ? NULL : names[search], .spec = spec, .done = forget_call},
                  sizeof(Call));
    g_ptr_array_add(kept, call);
    sim_step(sim, (Event){EVENT_CALL, .call = call});
}

static void submit(Sim *sim, GPtrArray *kept, int search, int trials) {
    static const char *const stoppings[] = {"none", "median", "asha", "auto"};
    static const double shares[] = {0, 0.25, 0.5, 1, 1, 2, 4};
    sim->shares[search] = MIN(shares[pick(sim, G_N_ELEMENTS(shares))], sim->gpus);
    sim->shares[search] = sim->gpus > 100 && search == 0 ? 1 : sim->shares[search];
    g_autofree char *text = g_strdup_printf(
        "name: s%d\nworkdir: /\ncommand: [train]\nobjective: loss\nspace: {x: {uniform: [0, 1]}}\n"
        "trials: %d\nretries: %u\nsampler: %s\nearly_stopping: %s\nresources: {gpus: %g}",
        search, trials, pick(sim, 3), trials < 100 && chance(sim, 0.2) ? "tpe" : "random",
        stoppings[pick(sim, G_N_ELEMENTS(stoppings))], sim->shares[search]);
    Error error;
    Spec *spec = spec_parse(&(SpecSource){text, -1}, &error);
    if (!spec)
        g_error("%s", error.message);
    user_calls(sim, kept, CALL_SUBMIT, search, spec);
}

/* Every write fails from now on, or those that come after a transaction's first, or none. */
static void set_disk(Sim *sim, guint fault) {
    static const char *const faults[] = {
        "PRAGMA query_only = ON", "INSERT INTO failing VALUES (1)", "", "", "", ""};
    run_sql(sim, "PRAGMA query_only = OFF; DELETE FROM failing");
    run_sql(sim, faults[fault]);
}

static void disturb(Sim *sim, GPtrArray *kept) {
    static const CallKind wishes[] = {CALL_PAUSE,  CALL_PAUSE,  CALL_RESUME,
                                      CALL_RESUME, CALL_RESUME, CALL_CANCEL};
    guint which = pick(sim, 4);
    if (which == 0) {
        kill_daemon(sim);
        start_daemon(sim);
        sim->crashes++;
    } else if (which == 1) {
        user_calls(sim, kept, wishes[pick(sim, G_N_ELEMENTS(wishes))],
                   (int)pick(sim, sim->search_count), NULL);
    } else {
        set_disk(sim, pick(sim, 6));
    }
}

static void move(Sim *sim) {
    double draw = g_rand_double(sim->random);
    if (draw < 0.25) {
        ledger_commit(sim->ledger);
    } else if (draw < 0.4) {
        network_deliver(sim);
    } else if (draw < 0.45 && sim->fits->len > 0) {
        Event planned = g_array_index(sim->fits, Event, 0);
        g_array_remove_index(sim->fits, 0);
        planning_fit(planned.planning);
        sim_step(sim, planned);
    } else if (sim->active->len > 0 && !chance(sim, 0.5 / (sim->active->len + 10))) {
        runner_act(sim, sim->active->pdata[pick(sim, sim->active->len)]);
    } else {
        sim->now += 0.5;
        sim_step(sim, (Event){EVENT_TICK});
    }
}

static void open_database(Sim *sim) {
    Error error;
    sim->store = store_open(":memory:", &error);
    run_sql(sim, "CREATE TABLE failing (now); CREATE TRIGGER fail BEFORE INSERT ON trials"
                 " WHEN EXISTS (SELECT 1 FROM failing) BEGIN SELECT RAISE(FAIL, 'disk full'); END");
    if (sim->bug == BUG_DATABASE_DROPS_REPORTS)
        run_sql(sim, "CREATE TRIGGER drop_some BEFORE INSERT ON reports WHEN new.epoch = 2"
                     " BEGIN SELECT RAISE(IGNORE); END");
}

static void live_through(Sim *sim, GPtrArray *kept) {
    int trials = sim->gpus > 100 ? sim->gpus * 3 / 2 : 3 + (int)pick(sim, 6), all = trials;
    for (int search = 0; search < sim->search_count; search++)
        submit(sim, kept, search, search ? 3 + (int)pick(sim, 6) : trials);
    all += 5 * (sim->search_count - 1);
    for (int i = 0; i < STORMY_MOVES_PER_TRIAL * all && !sim->violation; i++)
        if (chance(sim, 0.4 / all))
            disturb(sim, kept);
        else
            move(sim);
    sim->calm = true;
    set_disk(sim, 2);
    ledger_commit(sim->ledger);
    for (int search = 0; search < sim->search_count; search++)
        user_calls(sim, kept, CALL_RESUME, search, NULL);
    ledger_commit(sim->ledger);
    for (int i = 0; i < CALM_MOVES_PER_TRIAL * all && !sim->violation &&
                    (i % (4 * all) || !check_all_ended(sim));
         i++)
        move(sim);
    while (sim->network->len > 0)
        network_deliver(sim);
    ledger_commit(sim->ledger);
}

char *simulate(guint32 seed, int gpus, PlantedBug bug, Coverage *coverage) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) runners = g_ptr_array_new_with_free_func(runner_free);
    g_autoptr(GPtrArray) active = g_ptr_array_new();
    g_autoptr(GPtrArray) network = g_ptr_array_new_with_free_func(packet_free);
    g_autoptr(GPtrArray) calls = g_ptr_array_new_with_free_func(packet_free);
    g_autoptr(GArray) fits = g_array_new(false, false, sizeof(Event));
    g_autoptr(GHashTable) endings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Sim sim = {random,
               bug,
               gpus,
               .now = 1e9,
               .runners = runners,
               .active = active,
               .network = network,
               .calls = calls,
               .fits = fits,
               .endings = endings};
    sim.slots = gpus > 100 ? 2 * gpus : 1 + (int)pick(&sim, 8);
    sim.search_count = 1 + (int)pick(&sim, SIM_MOST_SEARCHES);
    open_database(&sim);
    start_daemon(&sim);
    live_through(&sim, kept);
    check_final_state(&sim);
    kill_daemon(&sim);
    store_close(sim.store);
    coverage->crashes += sim.crashes;
    coverage->failed_commits += sim.failed_commits;
    coverage->stale_refusals += sim.stale_refusals;
    coverage->resumes += sim.resumes;
    coverage->attempts += (int)runners->len;
    return sim.violation;
}
