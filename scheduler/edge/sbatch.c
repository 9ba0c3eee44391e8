#include "scheduler/edge/sbatch.h"

#include <inttypes.h>
#include <string.h>

#include "common/paths.h"

static void add_resources(GPtrArray *words, const Json *request) {
    static const char *const passed_on[] = {"partition", "account", "time", "gres"};
    int64_t cpus = json_int(request, "cpus", 0), gpus = json_int(request, "gpus", 0);
    for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++)
        if (json_string(request, passed_on[i], NULL))
            g_ptr_array_add(words, g_strdup_printf("--%s=%s", passed_on[i],
                                                   json_string(request, passed_on[i], NULL)));
    if (cpus > 0)
        g_ptr_array_add(words, g_strdup_printf("--cpus-per-task=%" PRId64, cpus));
    if (gpus > 0 && !json_get(request, "gres"))
        g_ptr_array_add(words, g_strdup_printf("--gres=gpu:%" PRId64, gpus));
    JSON_EACH (option, json_get(request, "options"))
        g_ptr_array_add(words, g_strdup(option->valuestring));
}

GStrv sbatch_command(const Json *request, const char *name, const char *job_path) {
    g_autofree char *runner = shipped_path("fthpo-runner"), *folder = g_path_get_dirname(job_path);
    g_autofree char *quoted_runner = g_shell_quote(runner), *quoted_job = g_shell_quote(job_path);
    GPtrArray *words = g_ptr_array_new();
    g_ptr_array_add(words, g_strdup("sbatch"));
    add_resources(words, request);
    /* Ours come last, so they win. The daemon, not Slurm, runs a pre-empted trial again. */
    static const char *const fixed[] = {"--parsable", "--no-requeue",       "--nodes=1",
                                        "--ntasks=1", "--output=slurm.out", "--open-mode=append"};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        g_ptr_array_add(words, g_strdup(fixed[i]));
    g_ptr_array_add(words, g_strconcat("--job-name=", name, NULL));
    g_ptr_array_add(words, g_strconcat("--chdir=", folder, NULL));
    g_ptr_array_add(words, g_strdup_printf("--wrap=exec %s run %s", quoted_runner, quoted_job));
    g_ptr_array_add(words, NULL);
    return (GStrv)g_ptr_array_free(words, false);
}

bool sbatch_may_succeed_later(const char *message) {
    static const char *const clues[] = {"Unable to contact", "timed out",   "temporarily",
                                        "in time",           "Zero Bytes",  "Connection",
                                        "MaxSubmit",         "standby mode"};
    for (size_t i = 0; i < G_N_ELEMENTS(clues); i++)
        if (strstr(message, clues[i]))
            return true;
    return false;
}
