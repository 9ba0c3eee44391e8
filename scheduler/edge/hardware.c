#include "scheduler/edge/hardware.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include "scheduler/core/gpu_health.h"

enum { NVIDIA_SMI_TIMEOUT_MS = 30000 };
enum { INDEX, UUID, MEMORY, MEMORY_USED, NAME, FIELDS };

void hardware_read_gpus(uv_loop_t *loop, CaptureDone *done, void *context) {
    const char *argv[] = {"nvidia-smi", "--query-gpu=index,uuid,memory.total,memory.used,name",
                          "--format=csv,noheader,nounits", NULL};
    capture(loop, argv, NULL, NVIDIA_SMI_TIMEOUT_MS, done, context);
}

GArray *hardware_parse_gpus(const char *output) {
    GArray *readings = g_array_new(false, false, sizeof(GpuReading));
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ",", FIELDS);
        if (g_strv_length(fields) < FIELDS || !g_ascii_isdigit(*g_strstrip(fields[INDEX])))
            continue;
        GpuReading reading = {.index = (int)g_ascii_strtoll(fields[INDEX], NULL, 10),
                              .memory_mib = g_ascii_strtoll(fields[MEMORY], NULL, 10),
                              .memory_used_mib = g_ascii_strtoll(fields[MEMORY_USED], NULL, 10)};
        g_strlcpy(reading.uuid, g_strstrip(fields[UUID]), sizeof reading.uuid);
        g_strlcpy(reading.name, g_strstrip(fields[NAME]), sizeof reading.name);
        g_array_append_val(readings, reading);
    }
    return readings;
}

static const GpuReading *named_gpu(const GArray *readings, const char *name) {
    for (guint i = 0; i < readings->len; i++) {
        const GpuReading *reading = &g_array_index(readings, GpuReading, i);
        if (gpu_has_name(reading, name))
            return reading;
    }
    return NULL;
}

/* As CUDA reads such a list, it ends at the first name that is no card's, which `unknown` gets. */
static GArray *select_gpus(const GArray *readings, const char *list, char **unknown) {
    GArray *chosen = g_array_new(false, false, sizeof(GpuReading));
    if (!list)
        return g_array_append_vals(chosen, readings->data, readings->len);
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    for (char **name = names; *name && !*unknown; name++) {
        const GpuReading *reading = named_gpu(readings, g_strstrip(*name));
        if (!reading)
            *unknown = g_strdup(*name);
        else if (!named_gpu(chosen, reading->uuid))
            g_array_append_vals(chosen, reading, 1);
    }
    return chosen;
}

static void keep_first_reading(void *context, const Captured *result) {
    if (result->status != 0 && result->status != CAPTURE_NOT_STARTED)
        fprintf(stderr,
                "fthpo: nvidia-smi failed, so only the GPUs that it listed are used: %s %s\n",
                result->err, result->out);
    *(GArray **)context = hardware_parse_gpus(result->out);
}

static bool add_gpus(Machine *machine, uv_loop_t *loop, const char *shown, const char *wanted,
                     Error *error) {
    g_autoptr(GArray) all = NULL;
    g_autofree char *hidden = NULL, *unknown = NULL;
    hardware_read_gpus(loop, keep_first_reading, &all);
    while (!all)
        uv_run(loop, UV_RUN_ONCE);
    g_autoptr(GArray) visible = select_gpus(all, shown, &hidden);
    g_autoptr(GArray) chosen =
        select_gpus(visible, g_strcmp0(wanted, "none") == 0 ? "" : wanted, &unknown);
    if (unknown)
        return error_set(error, ERROR_INPUT,
                         "--gpus names '%s', which is not among the %u GPUs that nvidia-smi and "
                         "CUDA_VISIBLE_DEVICES show; give nvidia-smi's indices or UUIDs",
                         unknown, visible->len);
    if (hidden && g_str_has_prefix(hidden, "MIG-"))
        fprintf(stderr, "fthpo: MIG instances such as %s are not supported, and are not used\n",
                hidden);
    for (guint i = 0; i < chosen->len; i++)
        machine_add_gpu(machine, &g_array_index(chosen, GpuReading, i));
    gpus_read(machine, chosen, 0);
    return true;
}

/* In a container, the cores on view may be many more than may be used. */
static int cores_in_quota(void) {
    g_autofree char *text = NULL;
    char *rest = NULL;
    if (!g_file_get_contents("/sys/fs/cgroup/cpu.max", &text, NULL, NULL))
        return G_MAXINT;
    double quota = g_ascii_strtod(text, &rest), period = g_ascii_strtod(rest, NULL);
    return quota > 0 && period > 0 ? (int)ceil(quota / period) : G_MAXINT;
}

static void add_cores(Machine *machine) {
    cpu_set_t allowed;
    int quota = cores_in_quota();
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        memset(&allowed, 0xff, sizeof allowed);
    machine->never_pin = quota < CPU_COUNT(&allowed);
    for (int id = 0; id < CPU_SETSIZE && machine->cores->len < (guint)quota; id++)
        if (CPU_ISSET(id, &allowed))
            machine_add_core(machine, id);
}

Machine *hardware_survey(uv_loop_t *loop, const char *visible, const char *gpus, Error *error) {
    Machine *machine = machine_new();
    uint64_t limit = uv_get_constrained_memory(), total = uv_get_total_memory();
    machine->memory_mib = (int64_t)((limit ? MIN(limit, total) : total) >> 20);
    add_cores(machine);
    if (add_gpus(machine, loop, visible, gpus, error))
        return machine;
    machine_free(machine);
    return NULL;
}
