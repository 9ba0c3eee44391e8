/* fthpo-runner: the supervisor of one attempt at a trial. See docs/protocols.md. */
#include <glib.h>
#include <signal.h>
#include <stdio.h>

#include "trial-runner/attempt.h"
#include "trial-runner/fork_server.h"
#include "trial-runner/rerun.h"

static const struct {
    const char *name;
    int (*run)(const char *job_file);
} MODES[] = {{"run", attempt_run}, {"recover", attempt_recover}, {"rerun", rerun}};

int main(int argc, char **argv) {
    /* A closed pipe or a file size limit fails one write, and must not orphan the trial. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (argc == 2 && g_str_equal(argv[1], "serve"))
        return fork_server_run();
    for (size_t i = 0; argc == 3 && i < G_N_ELEMENTS(MODES); i++)
        if (g_str_equal(argv[1], MODES[i].name))
            return MODES[i].run(argv[2]);
    fputs("usage: fthpo-runner run|recover|rerun JOB, or fthpo-runner serve\n"
          "The fthpo command starts this program; see `fthpo --help`.\n",
          stderr);
    return 2;
}
