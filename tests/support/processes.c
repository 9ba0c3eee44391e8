#include "tests/support/processes.h"

#include <glib.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void kill_children(void) {
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name = NULL; (name = g_dir_read_name(processes));) {
        g_autofree char *path = g_strdup_printf("/proc/%s/stat", name), *status = NULL;
        if (g_ascii_isdigit(*name) && g_file_get_contents(path, &status, NULL, NULL) &&
            strrchr(status, ')') && strtol(strrchr(status, ')') + 3, NULL, 10) == getpid())
            kill((pid_t)strtol(name, NULL, 10), SIGKILL);
    }
}

void end_descendants(void) {
    while (waitpid(-1, NULL, WNOHANG) >= 0) {
        kill_children();
        g_usleep(1000);
    }
}
