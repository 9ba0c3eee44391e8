#include "trial-runner/tree.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/files.h"
#include "trial-runner/environment.h"

enum { RECHECK_US = 10000 };

/* Fields of /proc/PID/stat, counted from the one after the name. */
enum { FIELD_STATE, FIELD_PARENT, FIELD_GROUP, FIELD_THREADS = 17, FIELD_START = 19, FIELD_COUNT };

typedef struct {
    pid_t pid, parent, group;
    guint64 start_ticks; /* with the pid, this names one process for good */
    bool dead;
} Process;

static char *read_proc(pid_t pid, const char *name, size_t *size) {
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    Error error;
    return file_read(path, size, &error);
}

static bool read_process(pid_t pid, Process *process) {
    g_autofree char *status = read_proc(pid, "stat", NULL);
    const char *name_end = status ? strrchr(status, ')') : NULL;
    g_auto(GStrv) fields = g_strsplit(name_end ? name_end + 2 : "", " ", FIELD_COUNT + 1);
    if (g_strv_length(fields) < FIELD_COUNT)
        return false;
    *process = (Process){
        .pid = pid,
        .parent = (pid_t)strtol(fields[FIELD_PARENT], NULL, 10),
        .group = (pid_t)strtol(fields[FIELD_GROUP], NULL, 10),
        .start_ticks = strtoull(fields[FIELD_START], NULL, 10),
        .dead = *fields[FIELD_STATE] == 'Z' && strtol(fields[FIELD_THREADS], NULL, 10) <= 1,
    };
    return true;
}

static GArray *list_processes(void) {
    GArray *processes = g_array_new(false, false, sizeof(Process));
    g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
    Process process;
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));)
        if (g_ascii_isdigit(*name) && read_process((pid_t)strtol(name, NULL, 10), &process))
            g_array_append_val(processes, process);
    return processes;
}

void tree_signal_children(int signal, GHashTable *signalled) {
    g_autoptr(GArray) processes = list_processes();
    pid_t self = getpid(), own_group = getpgrp();
    for (guint i = 0; i < processes->len; i++) {
        const Process *process = &g_array_index(processes, Process, i);
        pid_t target = process->group == own_group ? process->pid : -process->group;
        if (process->parent == self && process->group > 1 &&
            (!signalled || g_hash_table_add(signalled, GINT_TO_POINTER(target))))
            kill(target, signal);
    }
}

static bool is_marked(pid_t pid, const char *entry) {
    size_t size = 0;
    g_autofree char *environment = read_proc(pid, "environ", &size);
    for (size_t at = 0; environment && at < size; at += strlen(environment + at) + 1)
        if (g_str_equal(environment + at, entry))
            return true;
    return false;
}

static bool still_lives(const Process *process) {
    Process now;
    return read_process(process->pid, &now) && now.start_ticks == process->start_ticks && !now.dead;
}

/* The descriptor pins the process, so the check after opening it leaves no race. */
static void kill_exactly(const Process *process) {
    int fd = (int)syscall(SYS_pidfd_open, process->pid, 0);
    if (still_lives(process) &&
        (fd < 0 || syscall(SYS_pidfd_send_signal, fd, SIGKILL, NULL, 0) != 0))
        kill(process->pid, SIGKILL);
    if (fd >= 0)
        close(fd);
}

/* Adds the children of members, which may have cleared their environment. */
static bool add_children(GHashTable *members, const GArray *processes) {
    bool grew = false;
    for (guint i = 0; i < processes->len; i++) {
        const Process *process = &g_array_index(processes, Process, i);
        if (g_hash_table_contains(members, GINT_TO_POINTER(process->parent)))
            grew |= g_hash_table_add(members, GINT_TO_POINTER(process->pid));
    }
    return grew;
}

static GArray *list_marked(const char *entry) {
    GArray *processes = list_processes();
    g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < processes->len; i++)
        if (is_marked(g_array_index(processes, Process, i).pid, entry))
            g_hash_table_add(members, GINT_TO_POINTER(g_array_index(processes, Process, i).pid));
    while (add_children(members, processes)) {
    }
    g_hash_table_remove(members, GINT_TO_POINTER(getpid()));
    for (guint i = processes->len; i-- > 0;) {
        const Process *process = &g_array_index(processes, Process, i);
        if (process->dead || !g_hash_table_contains(members, GINT_TO_POINTER(process->pid)))
            g_array_remove_index_fast(processes, i);
    }
    return processes;
}

void tree_end_marked(const char *mark) {
    g_autofree char *entry = g_strconcat(MARK_VARIABLE "=", mark, NULL);
    for (bool found = true; found;) {
        g_autoptr(GArray) marked = list_marked(entry);
        found = marked->len > 0;
        for (guint i = 0; i < marked->len; i++)
            kill_exactly(&g_array_index(marked, Process, i));
        /* A dying process loses its environment before it lets go of its GPU. */
        for (guint i = 0; i < marked->len; i++)
            while (still_lives(&g_array_index(marked, Process, i)))
                g_usleep(RECHECK_US);
    }
}
