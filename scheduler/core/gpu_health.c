#include "scheduler/core/gpu_health.h"

#include <string.h>

/* A desktop or an idle notebook holds a little memory on most cards. */
#define OTHERS_MEMORY_SHARE 0.25
enum { FAILURES_TO_SET_ASIDE = 3, SET_ASIDE_S = 1800 };

const char *gpu_trouble(const Gpu *gpu, double now) {
    if (now < gpu->set_aside_until)
        return "set aside for half an hour, after trials kept failing on it alone";
    return gpu->held_by_others ? "other programs hold its memory" : NULL;
}

void gpus_read(Machine *machine, const GArray *readings, double read_since) {
    for (guint i = 0; i < readings->len; i++) {
        const GpuReading *reading = &g_array_index(readings, GpuReading, i);
        Gpu *gpu = machine_gpu(machine, reading->uuid);
        if (!gpu)
            continue;
        gpu->reading = *reading;
        /* Otherwise the memory may be our own trial's. */
        if (gpu->share_used == 0 && gpu->idle_since <= read_since)
            gpu->held_by_others = (double)reading->memory_used_mib >
                                  OTHERS_MEMORY_SHARE * (double)reading->memory_mib;
    }
}

void gpus_worked(Machine *machine, const Json *grant) {
    JSON_EACH (uuid, json_get(grant, "gpus")) {
        Gpu *gpu = machine_gpu(machine, uuid->valuestring);
        if (gpu) {
            gpu->has_worked = true;
            gpu->failures_in_a_row = 0;
        }
    }
}

static bool another_works(const Machine *machine, const Gpu *suspect, double now) {
    for (guint i = 0; i < machine->gpus->len; i++) {
        const Gpu *gpu = &g_array_index(machine->gpus, Gpu, i);
        if (gpu != suspect && gpu->has_worked && now >= gpu->set_aside_until)
            return true;
    }
    return false;
}

void gpus_failed(Machine *machine, const Json *grant, const char *message, double now) {
    const Json *uuids = json_get(grant, "gpus");
    Gpu *gpu =
        cJSON_GetArraySize(uuids) == 1 ? machine_gpu(machine, uuids->child->valuestring) : NULL;
    /* Quick failures from a bad setting keep landing on the card that they just freed, so a card
     * that has worked is only blamed for what names CUDA. */
    if (!gpu || (gpu->has_worked && !strstr(message, "CUDA")))
        return;
    if (++gpu->failures_in_a_row >= FAILURES_TO_SET_ASIDE && another_works(machine, gpu, now))
        gpu->set_aside_until = now + SET_ASIDE_S;
}
