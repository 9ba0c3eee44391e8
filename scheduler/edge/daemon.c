#include "scheduler/edge/daemon.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "common/paths.h"
#include "scheduler/core/live.h"
#include "scheduler/edge/folders.h"
#include "scheduler/edge/hardware.h"
#include "scheduler/edge/home.h"
#include "scheduler/edge/limits.h"
#include "scheduler/edge/local.h"
#include "scheduler/edge/slurm.h"
#include "scheduler/ledger.h"
#include "web/api.h"
#include "web/listener.h"

enum { TICK_MS = 200, GPU_READING_EVERY_S = 3, IDLE_EXIT_S = 3600 };

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};

typedef struct {
    const DaemonOptions *options;
    uv_loop_t loop;
    Home home;
    Identity identity;
    Store *store;
    char *trainer;
    Scheduler *scheduler;
    Ledger *ledger;
    Folders folders;
    Local *local;
    Slurm *slurm;
    Api *api;
    uv_prepare_t before_waiting;
    uv_timer_t tick;
    uv_signal_t signals[G_N_ELEMENTS(stop_signals)];
    int64_t free_bytes;
    double gpus_read_at, busy_at;
    bool has_gpus, reading_gpus, told_to_stop, stopping;
} Daemon;

typedef struct {
    uv_work_t work;
    Daemon *daemon;
    Event planned;
} Fit;

static double now(void) {
    return (double)g_get_real_time() / G_USEC_PER_SEC;
}

static void step(Daemon *daemon, Event event) {
    event.now = now();
    event.free_bytes = daemon->free_bytes;
    ledger_step(daemon->ledger, &event);
}

static void on_call(void *context, Call *call) {
    Daemon *daemon = context;
    if (json_get(call->body, "failure")) /* the disk may be why */
        daemon->free_bytes = home_free_bytes(&daemon->home);
    step(daemon, (Event){EVENT_CALL, .call = call});
}

static void on_runner_gone(void *daemon, AttemptId attempt, GoneCause cause, const char *detail) {
    step(daemon, (Event){EVENT_GONE, .attempt = attempt, .cause = cause, .detail = detail});
}

static void on_gpus_read(void *context, const Captured *result) {
    Daemon *daemon = context;
    g_autoptr(GArray) readings = hardware_parse_gpus(result->out);
    if (!daemon->stopping)
        step(daemon, (Event){EVENT_GPUS, .gpus = readings, .read_since = daemon->gpus_read_at});
    daemon->reading_gpus = false;
}

static void fit(uv_work_t *work) {
    planning_fit(((Fit *)work)->planned.planning);
}

static void on_fitted(uv_work_t *work, G_GNUC_UNUSED int status) {
    g_autofree Fit *done = (Fit *)work;
    if (done->daemon->stopping)
        planning_free(done->planned.planning);
    else
        step(done->daemon, done->planned);
}

static void start_fit(Daemon *daemon, Action *action) {
    Fit *job = g_new(Fit, 1);
    *job = (Fit){.daemon = daemon,
                 .planned = {EVENT_PLANNED, .attempt = action->attempt,
                             .planning = g_steal_pointer(&action->planning)}};
    uv_queue_work(&daemon->loop, &job->work, fit, on_fitted);
}

static void perform(void *context, Action *action) {
    Daemon *daemon = context;
    switch (action->kind) {
    case ACTION_LAUNCH:
    case ACTION_ADOPT:
    case ACTION_RECOVER:
        if (action->slurm)
            slurm_start(daemon->slurm, action);
        else
            local_start(daemon->local, action);
        break;
    case ACTION_STOP:
        local_stop(daemon->local, action->attempt);
        slurm_stop(daemon->slurm, action->attempt);
        break;
    case ACTION_UNWATCH:
        local_unwatch(daemon->local, action->attempt);
        slurm_unwatch(daemon->slurm, action->attempt);
        break;
    case ACTION_FIT:
        start_fit(daemon, action);
        break;
    case ACTION_DELETE:
        folders_delete(&daemon->folders, action->text);
        break;
    case ACTION_CHANGED:
        api_search_changed(daemon->api, action->text);
        break;
    case ACTION_REPLY:
        break;
    }
}

static bool make_folder(void *daemon, const NewFolder *folder, Error *error) {
    return folders_make(&((Daemon *)daemon)->folders, folder, error);
}

static void describe_search(void *context, const char *name, Json *search) {
    Daemon *daemon = context;
    live_search(daemon->scheduler, name, ledger_held(daemon->ledger), search);
}

static void describe_trial(void *context, const char *search, Json *trial) {
    Daemon *daemon = context;
    slurm_describe(daemon->slurm, live_trial(daemon->scheduler, search, trial), trial);
}

static int64_t rank_trial(void *daemon, const char *search, int64_t number) {
    return live_rank(((Daemon *)daemon)->scheduler, search, number);
}

static Json *describe_machine(void *context) {
    Daemon *daemon = context;
    Json *machine = live_machine(daemon->scheduler, ledger_held(daemon->ledger));
    json_set_string(machine, "version", FTHPO_VERSION);
    json_set_number(machine, "pid", getpid());
    return machine;
}

static void shut_down(void *daemon) {
    ((Daemon *)daemon)->told_to_stop = true;
    uv_stop(&((Daemon *)daemon)->loop);
}

static void on_signal(uv_signal_t *handle, G_GNUC_UNUSED int number) {
    shut_down(handle->data);
}

static void read_gpus_if_due(Daemon *daemon) {
    bool wanted = daemon->has_gpus && (live_is_busy(daemon->scheduler) ||
                                       api_idle_s(daemon->api) < GPU_READING_EVERY_S);
    if (!wanted || daemon->reading_gpus || ABS(now() - daemon->gpus_read_at) < GPU_READING_EVERY_S)
        return;
    daemon->reading_gpus = true;
    daemon->gpus_read_at = now();
    hardware_read_gpus(&daemon->loop, on_gpus_read, daemon);
}

static void on_tick(uv_timer_t *timer) {
    Daemon *daemon = timer->data;
    daemon->free_bytes = home_free_bytes(&daemon->home);
    if (ledger_held(daemon->ledger))
        ledger_commit(daemon->ledger);
    step(daemon, (Event){EVENT_TICK});
    local_poll(daemon->local);
    slurm_poll(daemon->slurm);
    read_gpus_if_due(daemon);
    if (live_is_busy(daemon->scheduler))
        daemon->busy_at = now();
    bool idle = MIN(now() - daemon->busy_at, api_idle_s(daemon->api)) > IDLE_EXIT_S;
    if ((daemon->options->on_demand && idle) || home_is_gone(&daemon->home))
        shut_down(daemon);
}

/* One commit, and so one sync, serves everything that happened in this turn of the loop. */
static void commit_turn(uv_prepare_t *handle) {
    Daemon *daemon = handle->data;
    if (!ledger_held(daemon->ledger))
        ledger_commit(daemon->ledger);
}

static Machine *survey(Daemon *daemon, Error *error) {
    const DaemonOptions *options = daemon->options;
    /* What the command that started it could see limits only that command's search. */
    const char *visible = options->on_demand ? NULL : g_getenv("CUDA_VISIBLE_DEVICES");
    Machine *machine = hardware_survey(&daemon->loop, visible, options->gpus, error);
    if (!machine)
        return NULL;
    machine->slots = options->slots;
    bool chose_gpus = options->gpus || visible;
    if (options->on_demand ? limits_apply(daemon->home.path, machine, error)
                           : limits_remember(daemon->home.path, machine, chose_gpus, error))
        return machine;
    machine_free(machine);
    return NULL;
}

static bool open_scheduler(Daemon *daemon, Error *error) {
    g_autofree char *database = g_build_filename(daemon->home.path, "fthpo.db", NULL);
    g_autofree char *cuda = shipped_path("fthpo-cuda.so");
    daemon->store = store_open(database, error);
    daemon->gpus_read_at = daemon->busy_at = now();
    Machine *machine = daemon->store ? survey(daemon, error) : NULL;
    if (!machine)
        return false;
    daemon->has_gpus = machine->gpus->len > 0;
    daemon->free_bytes = home_free_bytes(&daemon->home);
    daemon->trainer = shipped_path("fthpo-trainer");
    SchedulerSetup setup = {daemon->home.path, daemon->home.secret, daemon->trainer,
                            g_file_test(cuda, G_FILE_TEST_EXISTS)};
    daemon->scheduler = scheduler_new(&setup, machine);
    daemon->ledger = ledger_open(daemon->scheduler, daemon->store,
                                 &(World){daemon, make_folder, perform}, now(), error);
    return daemon->ledger &&
           folders_open(&daemon->folders, &daemon->loop, daemon->home.path, error);
}

static bool choose_identity(Daemon *daemon, const Listener *listener, Error *error) {
    const DaemonOptions *options = daemon->options;
    if (options->certificate)
        return identity_read(&daemon->identity, options->certificate, options->key, error);
    return listener->loopback || identity_of_home(&daemon->identity, daemon->home.path, error);
}

static bool open_api(Daemon *daemon, Error *error) {
    Listener listener;
    if (!listener_open(daemon->options->listen, &listener, error) ||
        !choose_identity(daemon, &listener, error))
        return false;
    Service service = {daemon,     on_call,          describe_search, describe_trial,
                       rank_trial, describe_machine, shut_down};
    daemon->api =
        api_start(&(ApiSetup){&daemon->loop, listener.socket, &daemon->identity, daemon->home.path,
                              daemon->home.secret, daemon->store, service},
                  error);
    g_autofree char *url =
        listener_url(&listener, daemon->options->advertise, daemon->identity.pin);
    if (!daemon->api || !home_publish_url(&daemon->home, url, error))
        return false;
    fprintf(stderr, "fthpo %s listens at %s, with its state in %s\n", FTHPO_VERSION, url,
            daemon->home.path);
    return true;
}

static void watch_signals(Daemon *daemon) {
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++) {
        struct sigaction inherited;
        daemon->signals[i].data = daemon;
        uv_signal_init(&daemon->loop, &daemon->signals[i]);
        sigaction(stop_signals[i], NULL, &inherited);
        if (stop_signals[i] != SIGHUP || inherited.sa_handler != SIG_IGN) /* nohup */
            uv_signal_start(&daemon->signals[i], on_signal, stop_signals[i]);
    }
}

static void serve(Daemon *daemon) {
    daemon->before_waiting.data = daemon->tick.data = daemon;
    uv_prepare_init(&daemon->loop, &daemon->before_waiting);
    uv_prepare_start(&daemon->before_waiting, commit_turn);
    uv_timer_init(&daemon->loop, &daemon->tick);
    uv_timer_start(&daemon->tick, on_tick, 0, TICK_MS);
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    ledger_commit(daemon->ledger);
    home_note_stop(&daemon->home);
    uv_close((uv_handle_t *)&daemon->before_waiting, NULL);
    uv_close((uv_handle_t *)&daemon->tick, NULL);
}

static void close_all(Daemon *daemon) {
    daemon->stopping = true;
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
        uv_close((uv_handle_t *)&daemon->signals[i], NULL);
    g_clear_pointer(&daemon->api, api_stop);
    local_free(daemon->local);
    slurm_halt(daemon->slurm);
    capture_abort_all(&daemon->loop);
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    uv_loop_close(&daemon->loop);
    slurm_free(daemon->slurm);
    folders_close(&daemon->folders);
    g_clear_pointer(&daemon->ledger, ledger_close);
    g_clear_pointer(&daemon->scheduler, scheduler_free);
    g_clear_pointer(&daemon->store, store_close);
    identity_clear(&daemon->identity);
    g_free(daemon->trainer);
    home_close(&daemon->home);
}

bool daemon_run(const DaemonOptions *options, Error *error) {
    Daemon daemon = {options};
    RunnerObserver observer = {&daemon, on_runner_gone};
    uv_loop_init(&daemon.loop);
    watch_signals(&daemon);
    daemon.local = local_new(&daemon.loop, &observer);
    daemon.slurm = slurm_new(&daemon.loop, &observer);
    bool opened = home_open(&daemon.home, error) && open_scheduler(&daemon, error) &&
                  open_api(&daemon, error);
    if (opened && !daemon.told_to_stop)
        serve(&daemon);
    close_all(&daemon);
    return opened;
}
