#include "cli/programs.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/lookup.h"
#include "common/files.h"
#include "common/paths.h"

/* `argv` starts with the name of a shipped program. */
static bool become(char **argv, Error *error) {
    g_autofree char *program = shipped_path(argv[0]);
    execv(program, argv);
    error_from_errno(error, "can't run %s", program);
    error->kind = ERROR_SYSTEM;
    return false;
}

bool serve_command(Invocation *call, Error *error) {
    g_autofree const Option **known = command_options(call->command);
    g_autoptr(GPtrArray) argv = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(argv, g_strdup("fthpo-daemon"));
    for (const Option **each = known; *each; each++)
        if (option(call, (*each)->name)) {
            g_ptr_array_add(argv, g_strconcat("--", (*each)->name, NULL));
            g_ptr_array_add(argv, g_strdup(option(call, (*each)->name)));
        }
    g_ptr_array_add(argv, NULL);
    return become((char **)argv->pdata, error);
}

static bool put_on_stdin(const Json *value, Error *error) {
    g_autofree char *text = json_print(value);
    int fd = memfd_create("trial", 0);
    if (fd < 0 || !write_all(fd, text, strlen(text)) || lseek(fd, 0, SEEK_SET) < 0 ||
        dup2(fd, STDIN_FILENO) < 0)
        return error_from_errno(error, "can't hand the trial to the runner");
    return fd == STDIN_FILENO || close(fd) == 0;
}

bool rerun_command(Invocation *call, Error *error) {
    g_autoptr(Json) search = NULL;
    g_autoptr(Json) trial = lookup_trial(call, &search, error);
    if (!trial)
        return false;
    if (g_str_equal(json_string(search, "kind", ""), "external"))
        return error_set(error, ERROR_INPUT, "your own loop trains %s, so fthpo has nothing to run",
                         search_name(search));
    g_autofree char *job = g_build_filename(json_string(trial, "dir", "/"), "job.json", NULL);
    if (access(job, R_OK) != 0)
        return error_set(error, ERROR_NOT_FOUND,
                         "can't read %s; rerun needs a trial that has started, and a machine that "
                         "sees the daemon's files",
                         job);
    return put_on_stdin(trial, error) &&
           become((char *[]){"fthpo-runner", "rerun", job, NULL}, error);
}
