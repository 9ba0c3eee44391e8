#include "tests/daemon/trials.h"

void submit_script(const char *name, int count, const char *more, const char *script) {
    write_text(test_format("%s.sh", name), test_format("n=$1\n%s\n", script));
    submit(
        test_format("name: %s\nobjective: loss\nsampler: grid\nearly_stopping: none\ntrials: %d\n"
                    "space: {n: {int: [1, %d]}}\ncommand: [sh, %s.sh, '{{n}}']\n%s\n",
                    name, count, MAX(count, 2), name, more));
}

int count_in_search(const char *name, const char *state) {
    return count_of(api_get("/searches/%s", name), state);
}

int trial_processes(const char *folder) {
    const char *wanted = test_format("FTHPO_TRIAL_DIR=%s", folder);
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    int count = 0;
    for (const char *pid = NULL; (pid = g_dir_read_name(processes));) {
        g_autofree char *path = g_strdup_printf("/proc/%s/environ", pid), *text = NULL;
        gsize size = 0;
        count += g_ascii_isdigit(*pid) && g_file_get_contents(path, &text, &size, NULL) &&
                 memmem(text, size, wanted, strlen(wanted));
    }
    return count;
}
