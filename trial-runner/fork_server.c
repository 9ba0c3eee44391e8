#include "trial-runner/fork_server.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/http_client.h"
#include "trial-runner/attempt.h"
#include "trial-runner/supervisor.h"

typedef int Work(const char *job_file);

static void leave_the_server(void) {
    setsid();
    int null = open("/dev/null", O_RDWR);
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    close(null);
}

/* The daemon may signal a runner as soon as it has the pid, so the fork is born with the signals
 * blocked. */
static void fork_runner(Work *work, const char *job_file) {
    sigset_t before;
    sigprocmask(SIG_BLOCK, NULL, &before);
    supervisor_block_signals();
    pid_t pid = fork();
    if (pid == 0) {
        leave_the_server();
        _exit(work(job_file));
    }
    if (pid < 0)
        printf("error can't start a runner: %s\n", g_strerror(errno));
    else
        printf("%d\n", pid);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

static void answer(const char *line) {
    if (g_str_has_prefix(line, "run "))
        fork_runner(attempt_run, line + strlen("run "));
    else if (g_str_has_prefix(line, "recover "))
        fork_runner(attempt_recover, line + strlen("recover "));
    else
        puts("error expected \"run JOB\" or \"recover JOB\"");
    fflush(stdout);
}

int fork_server_run(void) {
    signal(SIGCHLD, SIG_IGN);
    /* A first client sets libcurl up, once for every fork. It connects to nothing. */
    http_client_free(http_client_new("", ""));
    g_autofree char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        line[strcspn(line, "\n")] = '\0';
        answer(line);
    }
    return 0;
}
