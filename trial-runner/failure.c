#include "trial-runner/failure.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "trial-runner/output_tail.h"
#include "trial-runner/traceback.h"

enum { MESSAGE_BYTES = 2000, TRACEBACK_BYTES = 60000 };
enum { SHOWN_LINES = 40, TELLING_LINES = 5 };
enum { SHELL_SIGNAL_BASE = 128 };

/* The loader's "static TLS block" is a fault of import order, which no parameter changes. */
static const char OUT_OF_MEMORY[] =
    "out of memory|OutOfMemory|MemoryError|bad_alloc|"
    "(can't|cannot|unable to) allocate(?! memory in static TLS)|"
    "_STATUS_ALLOC_FAILED|ResourceExhaustedError|memory allocation of \\d+ bytes failed";

static void set_shortened(Json *object, const char *key, const char *text, size_t limit) {
    size_t size = strlen(text);
    g_autofree char *shortened =
        size > limit ? g_strdup_printf("%.*s\n…\n%s", (int)limit / 2, text, text + size - limit / 2)
                     : g_strdup(text);
    json_set_string(object, key, shortened);
}

Json *failure_new(const char *kind, const char *message, const char *traceback) {
    Json *failure = json_object();
    json_set_string(failure, "kind", kind);
    set_shortened(failure, "message", message, MESSAGE_BYTES);
    set_shortened(failure, "traceback", traceback ? traceback : "", TRACEBACK_BYTES);
    return failure;
}

Json *failure_with_output(const char *kind, const char *message, const GString *output) {
    g_autofree char *text = output_tail_text(output);
    return failure_new(kind, message, output_last_lines(text, SHOWN_LINES));
}

int64_t kernel_oom_kills(void) {
    static const char NAME[] = "\noom_kill ";
    g_autofree char *counters = NULL;
    g_file_get_contents("/proc/vmstat", &counters, NULL, NULL);
    const char *line = counters ? strstr(counters, NAME) : NULL;
    return line ? g_ascii_strtoll(line + strlen(NAME), NULL, 10) : 0;
}

static const char *kind_unless_memory(const char *kind, const char *text) {
    return g_regex_match_simple(OUT_OF_MEMORY, text, G_REGEX_CASELESS, 0) ? "out_of_memory" : kind;
}

static Json *exception(const char *message, const char *traceback) {
    return failure_new(kind_unless_memory("exception", message), message, traceback);
}

/* A shell passes on its child's signal as a status. */
static int signal_in(int wait_status) {
    if (WIFSIGNALED(wait_status))
        return WTERMSIG(wait_status);
    int signal = WEXITSTATUS(wait_status) - SHELL_SIGNAL_BASE;
    return signal > 0 && signal <= SIGSYS ? signal : 0;
}

static Json *killed(const Ending *ending, int signal, const char *last_lines, const char *stacks) {
    /* A reboot or a cluster's scheduler reaches the child before the runner. */
    if (signal == SIGTERM)
        return failure_with_output("lost", "ended from outside by SIGTERM", ending->output);
    if (signal == SIGKILL && kernel_oom_kills() > ending->oom_kills_before)
        return failure_with_output("out_of_memory",
                                   "the machine ran out of memory, and the kernel killed the trial",
                                   ending->output);
    const char *name = sigabbrev_np(signal);
    g_autofree char *message =
        g_strdup_printf("killed by SIG%s (%s)", name ? name : "RT", strsignal(signal));
    const char *kind = kind_unless_memory("crash", last_lines);
    return stacks ? failure_new(kind, message, stacks)
                  : failure_with_output(kind, message, ending->output);
}

static Json *exited(const Ending *ending, const char *last_lines) {
    const char *last = output_last_lines(last_lines, 1);
    g_autofree char *message = g_strdup_printf(
        "exited with status %d%s%s", WEXITSTATUS(ending->wait_status), *last ? ": " : "", last);
    return failure_with_output(kind_unless_memory("exit", last_lines), message, ending->output);
}

/* Buffered output often comes after the error that matters, so recent errors go first. */
static const char *telling_lines(const char *errors, const char *output) {
    const char *last_error = output_last_lines(errors, 1);
    bool is_recent = *last_error && strstr(output_last_lines(output, SHOWN_LINES), last_error);
    return output_last_lines(is_recent ? errors : output, TELLING_LINES);
}

Json *failure_classify(const Ending *ending) {
    if (ending->wait_status == 0)
        return NULL;
    g_autofree char *errors = output_tail_text(ending->errors);
    g_autofree char *output = output_tail_text(ending->output);
    const char *last_lines = telling_lines(errors, output);
    g_auto(Traceback) in_errors = traceback_find(errors);
    g_auto(Traceback) in_output = traceback_find(output);
    g_auto(Traceback) in_rank =
        traceback_find(ending->rank_traceback ? ending->rank_traceback : "");
    const Traceback *found = in_errors.text ? &in_errors : &in_output;
    int signal = in_output.signal ? in_output.signal : signal_in(ending->wait_status);
    /* A rank that has raised often aborts on its way out, and its launcher ends the others. */
    if (in_rank.text && (signal == 0 || signal == SIGABRT || signal == SIGTERM))
        return exception(in_rank.message, in_rank.text);
    g_autofree char *stacks = traceback_of_crash(output);
    if (signal)
        return killed(ending, signal, last_lines, stacks);
    return found->text ? exception(found->message, found->text) : exited(ending, last_lines);
}
