#include "trial-runner/supervisor.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "trial-runner/channel.h"
#include "trial-runner/dialogue.h"
#include "trial-runner/environment.h"
#include "trial-runner/failure.h"
#include "trial-runner/model_folder.h"
#include "trial-runner/output.h"
#include "trial-runner/tree.h"

/* Lingering lets a `tee` write its last lines; the grace lets a program tidy up after SIGTERM. */
enum { LINGER_US = 200000, GRACE_US = 3000000, WITHDRAWAL_CHECK_US = 1000000 };
enum { TICK_MS = 250, ENDING_TICK_MS = 20 };
/* Enough for full pipes and sockets; a writer outside the tree can't keep us reading. */
enum { DRAIN_READS = 256 };

typedef enum { RUNNING, LINGERING, TERMINATING, KILLING } Phase;
typedef enum { BY_ITSELF, BY_VERDICT, BY_TIMEOUT, BY_SIGNAL } Cause;

typedef struct {
    const Job *job;
    Outbox *outbox;
    Dialogue dialogue;
    Channel channel;
    Output output;
    int signals; /* a signalfd */
    bool signalled;
    pid_t child;
    int wait_status;
    Phase phase;
    Cause cause;
    GHashTable *terminated;
    gint64 started_us, phase_end_us, withdrawal_check_us;
    int64_t oom_kills_before;
} Supervisor;

static sigset_t watched_signals(void) {
    static const int SIGNALS[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNALS); i++)
        sigaddset(&set, SIGNALS[i]);
    return set;
}

void supervisor_block_signals(void) {
    sigset_t set = watched_signals();
    sigprocmask(SIG_BLOCK, &set, NULL);
}

static bool take_charge(Supervisor *self, Error *error) {
    sigset_t set = watched_signals();
    supervisor_block_signals();
    signal(SIGCHLD, SIG_DFL);
    self->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    return (self->signals >= 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0) ||
           error_from_errno(error, "can't watch the trial's processes");
}

static bool start(Supervisor *self, Error *error) {
    if (!channel_open(&self->channel, error) || !take_charge(self, error) ||
        !model_folder_reset(self->job, error))
        return false;
    g_auto(GStrv) environment = environment_build(self->job, self->channel.name, error);
    if (!environment)
        return false;
    self->oom_kills_before = kernel_oom_kills();
    self->started_us = g_get_monotonic_time();
    self->withdrawal_check_us = self->started_us + WITHDRAWAL_CHECK_US;
    self->child = child_start(self->job, environment, self->output.pipes, error);
    return self->child > 0;
}

static void enter(Supervisor *self, Phase phase, gint64 duration_us) {
    self->phase = phase;
    self->phase_end_us = g_get_monotonic_time() + duration_us;
}

static void read_signals(Supervisor *self) {
    struct signalfd_siginfo info;
    while (read(self->signals, &info, sizeof info) == sizeof info)
        self->signalled |= info.ssi_signo != SIGCHLD;
}

/* False once no descendant is left. */
static bool reap(Supervisor *self) {
    int status = 0;
    pid_t pid = 0;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
        if (pid == self->child && self->phase == RUNNING) {
            self->wait_status = status;
            enter(self, LINGERING, LINGER_US);
        }
    return pid == 0;
}

static bool listen_once(Supervisor *self) {
    bool heard = output_read(&self->output);
    return channel_serve(&self->channel) || heard;
}

static void wait_and_listen(Supervisor *self) {
    g_autoptr(GArray) watched = g_array_new(false, false, sizeof(struct pollfd));
    struct pollfd signals = {self->signals, POLLIN};
    g_array_append_val(watched, signals);
    bool listens = !outbox_is_full(self->outbox);
    if (listens) {
        output_watch(&self->output, watched);
        channel_watch(&self->channel, watched);
    }
    poll((struct pollfd *)(void *)watched->data, watched->len,
         self->phase == RUNNING ? TICK_MS : ENDING_TICK_MS);
    if (listens)
        listen_once(self);
    read_signals(self);
    outbox_tick(self->outbox);
}

static Cause cause_to_end(Supervisor *self) {
    gint64 now_us = g_get_monotonic_time();
    if (now_us >= self->withdrawal_check_us) {
        self->withdrawal_check_us = now_us + WITHDRAWAL_CHECK_US;
        self->outbox->stale |= job_is_withdrawn(self->job);
    }
    if (self->outbox->stale || dialogue_is_over(&self->dialogue))
        return BY_VERDICT;
    if (self->signalled)
        return BY_SIGNAL;
    bool late = (double)(now_us - self->started_us) > self->job->timeout_s * G_USEC_PER_SEC;
    return late ? BY_TIMEOUT : BY_ITSELF;
}

static void interrupt(Supervisor *self) {
    static const char *const REASONS[] = {
        [BY_VERDICT] = "the search has stopped it",
        [BY_TIMEOUT] = "it has reached its time limit",
        [BY_SIGNAL] = "its runner was told to end",
    };
    output_read(&self->output);
    self->output.muted = self->dialogue.halted;
    if (!self->dialogue.halted)
        log_note(self->outbox->log, "Ending the trial: %s.", REASONS[self->cause]);
    enter(self, TERMINATING, GRACE_US);
}

static void advance(Supervisor *self) {
    bool phase_is_over = g_get_monotonic_time() >= self->phase_end_us;
    if (self->phase == RUNNING && (self->cause = cause_to_end(self)) != BY_ITSELF) {
        interrupt(self);
    } else if (self->phase == LINGERING && phase_is_over) {
        enter(self, TERMINATING, GRACE_US);
    } else if (self->phase == TERMINATING && phase_is_over) {
        enter(self, KILLING, 0);
    }
    if (self->phase == TERMINATING)
        tree_signal_children(SIGTERM, self->terminated);
    else if (self->phase == KILLING)
        tree_signal_children(SIGKILL, NULL);
}

static void watch(Supervisor *self) {
    for (wait_and_listen(self); reap(self); wait_and_listen(self))
        advance(self);
    for (int i = 0; i < DRAIN_READS && listen_once(self); i++) {
    }
    read_signals(self);
}

static Json *timed_out(const Supervisor *self) {
    char limit[NUMBER_TEXT_SIZE];
    g_autofree char *message = g_strdup_printf("still running after its time limit of %s s",
                                               number_text(self->job->timeout_s, limit));
    return failure_with_output("timeout", message, self->output.both_tail);
}

static Json *judge(Supervisor *self) {
    if (self->dialogue.failure)
        return g_steal_pointer(&self->dialogue.failure);
    if (self->cause == BY_VERDICT || dialogue_is_over(&self->dialogue))
        return NULL;
    if (self->cause == BY_TIMEOUT)
        return timed_out(self);
    /* Slurm signals the whole job, so the child may have died of it first. */
    if (self->cause == BY_SIGNAL || (self->signalled && self->wait_status != 0))
        return failure_new("lost", "the trial was ended from outside", NULL);
    return failure_classify(&(Ending){self->wait_status, self->output.error_tail,
                                      self->output.both_tail, self->dialogue.rank_traceback,
                                      self->oom_kills_before});
}

/* Every Python that loads the hook connects, so silence from a Python means that it was dropped. */
static void note_missing_hook(Supervisor *self) {
    if (!self->job->is_command || self->channel.ever_connected || self->dialogue.has_objective)
        return;
    const GString *tail = self->output.both_tail;
    g_autofree char *command = g_strjoinv(" ", self->job->argv);
    if (!g_regex_match_simple("\\b(python[0-9.]*|torchrun|accelerate|deepspeed)\\s|\\.py\\b",
                              command, G_REGEX_RAW, 0) &&
        !memmem(tail->str, tail->len, "train_runtime", strlen("train_runtime")))
        return;
    Json *note = json_object();
    json_set_bool(json_add(note, "facts", json_object()), "hook", false);
    outbox_post(self->outbox, "notes", note);
}

static Json *run(Supervisor *self) {
    Error error;
    if (!start(self, &error)) {
        log_note(self->outbox->log, "%s", error.message);
        return failure_new(error.kind == ERROR_UNAVAILABLE ? "lost" : "exit", error.message, NULL);
    }
    watch(self);
    note_missing_hook(self);
    return judge(self);
}

Json *supervise(Outbox *outbox) {
    Supervisor self = {outbox->job, outbox, dialogue_open(outbox), .signals = -1};
    self.channel = (Channel){.handle = dialogue_on_message, .context = &self.dialogue};
    self.output =
        output_open(outbox->log, self.job->is_command ? dialogue_on_line : NULL, &self.dialogue);
    self.terminated = g_hash_table_new(NULL, NULL);
    Json *failure = run(&self);
    g_hash_table_unref(self.terminated);
    output_close(&self.output);
    channel_close(&self.channel);
    dialogue_close(&self.dialogue);
    if (self.signals >= 0)
        close(self.signals);
    return failure;
}
