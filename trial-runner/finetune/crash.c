#include "trial-runner/finetune/crash.h"

#include <elfutils/libdwfl.h>
#include <execinfo.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

/* The handler's own frame and the kernel's return stub come first. */
enum { MAX_FRAMES = 64, HANDLER_FRAMES = 2, STACK_BYTES = 1 << 18, REPORT_LIMIT_S = 10 };

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

/* A signal handler has no other way to its state. */
static Channel *_Atomic crash_channel;
static atomic_int crash_signal;
static char crash_stack[STACK_BYTES];

static void append_frame(GString *text, Dwfl *process, Dwarf_Addr address) {
    Dwfl_Module *module = dwfl_addrmodule(process, address);
    const char *function = module ? dwfl_module_addrname(module, address) : NULL;
    Dwfl_Line *line = module ? dwfl_module_getsrc(module, address) : NULL;
    int number = 0;
    const char *file = line ? dwfl_lineinfo(line, NULL, &number, NULL, NULL, NULL) : NULL;
    g_string_append_printf(text, "  %s",
                           function ? function
                           : module ? "?"
                                    : "(generated code, such as a oneDNN product)");
    if (file)
        g_string_append_printf(text, " at %s:%d", file, number);
    else if (module)
        g_string_append_printf(text, " in %s",
                               dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL));
    g_string_append_c(text, '\n');
}

static char *symbolise(void *const *frames, int count) {
    /* Unlike the standard search for debug files, this one never asks a debuginfod server. */
    static const Dwfl_Callbacks callbacks = {dwfl_linux_proc_find_elf,
                                             dwfl_build_id_find_debuginfo};
    GString *text = g_string_new("Backtrace (most recent call first):\n");
    Dwfl *process = dwfl_begin(&callbacks);
    if (process && dwfl_linux_proc_report(process, getpid()) == 0 &&
        dwfl_report_end(process, NULL, NULL) == 0)
        for (int i = 0; i < count; i++) /* a return address is just past its call */
            append_frame(text, process, (Dwarf_Addr)frames[i] - (i > 0));
    dwfl_end(process);
    return g_string_free(text, FALSE);
}

static void die(G_GNUC_UNUSED int cause) {
    sigaction(crash_signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    raise(crash_signal);
}

/* Reporting is not safe in a handler: it allocates and locks. The alarm ends a report that hangs.
 */
static void on_fatal_signal(int number) {
    int none = 0;
    if (!atomic_compare_exchange_strong(&crash_signal, &none, number))
        for (;;)
            pause();
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = die}, NULL);
    alarm(REPORT_LIMIT_S);
    void *frames[MAX_FRAMES];
    int count = backtrace(frames, MAX_FRAMES);
    char *traceback = symbolise(frames + HANDLER_FRAMES, count - HANDLER_FRAMES);
    char *message = g_strdup_printf("the built-in trainer crashed: %s", strsignal(number));
    if (crash_channel)
        channel_send_failure(crash_channel, "crash", message, traceback);
    die(number);
}

void crash_report_to(Channel *channel) {
    void *frame;
    backtrace(&frame, 1); /* its first call loads a library */
    crash_channel = channel;
    sigaltstack(&(stack_t){.ss_sp = crash_stack, .ss_size = sizeof crash_stack}, NULL);
    struct sigaction action = {.sa_handler = channel ? on_fatal_signal : SIG_DFL,
                               .sa_flags = SA_ONSTACK | SA_NODEFER};
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        sigaction(fatal_signals[i], &action, NULL);
}
