#include "scheduler/core/machine.h"

#include <math.h>

#include "scheduler/core/gpu_health.h"

Machine *machine_new(void) {
    Machine *machine = g_new0(Machine, 1);
    machine->cores = g_array_new(false, false, sizeof(Core));
    machine->gpus = g_array_new(false, false, sizeof(Gpu));
    return machine;
}

void machine_free(Machine *machine) {
    g_array_unref(machine->cores);
    g_array_unref(machine->gpus);
    g_free(machine);
}

void machine_add_core(Machine *machine, int id) {
    Core core = {.id = id};
    g_array_append_val(machine->cores, core);
}

void machine_add_gpu(Machine *machine, const GpuReading *reading) {
    Gpu gpu = {.reading = *reading};
    g_array_append_val(machine->gpus, gpu);
}

int machine_capacity(const Machine *machine) {
    return machine->slots ? machine->slots : (int)machine->cores->len;
}

Gpu *machine_gpu(const Machine *machine, const char *uuid) {
    for (guint i = 0; i < machine->gpus->len; i++)
        if (g_str_equal(g_array_index(machine->gpus, Gpu, i).reading.uuid, uuid))
            return &g_array_index(machine->gpus, Gpu, i);
    return NULL;
}

bool gpu_has_name(const GpuReading *gpu, const char *name) {
    gint64 index = -1;
    g_ascii_string_to_signed(name, 10, 0, G_MAXINT, &index, NULL);
    return gpu->index == index ||
           (g_str_has_prefix(name, "GPU-") && g_str_has_prefix(gpu->uuid, name));
}

static bool is_among(const Gpu *gpu, const Json *devices) {
    JSON_EACH (name, devices)
        if (gpu_has_name(&gpu->reading, name->valuestring))
            return true;
    return !devices;
}

int machine_count_gpus(const Machine *machine, const Json *devices) {
    int count = 0;
    for (guint i = 0; i < machine->gpus->len; i++)
        count += is_among(&g_array_index(machine->gpus, Gpu, i), devices);
    return count;
}

bool machine_needs_meet(const Machine *machine, const Need *a, const Need *b) {
    for (guint i = 0; a->gpus > 0 && b->gpus > 0 && i < machine->gpus->len; i++) {
        const Gpu *gpu = &g_array_index(machine->gpus, Gpu, i);
        if (is_among(gpu, a->devices) && is_among(gpu, b->devices))
            return true;
    }
    return false;
}

int machine_free_cores(const Machine *machine) {
    int count = 0;
    for (guint i = 0; i < machine->cores->len; i++)
        count += !g_array_index(machine->cores, Core, i).taken;
    return count;
}

static bool is_usable(const Gpu *gpu, const Need *need, double now) {
    return !gpu_trouble(gpu, now) && is_among(gpu, need->devices);
}

static bool has_room(const Gpu *gpu, const Need *need, double now) {
    return gpu->share_used + need->share <= WHOLE_GPU && is_usable(gpu, need, now);
}

Shortage machine_shortage(const Machine *machine, const Need *need, bool first, double now) {
    int usable = 0, roomy = 0;
    for (guint i = 0; need->gpus > 0 && i < machine->gpus->len; i++) {
        usable += is_usable(&g_array_index(machine->gpus, Gpu, i), need, now);
        roomy += has_room(&g_array_index(machine->gpus, Gpu, i), need, now);
    }
    if (roomy < need->gpus)
        return usable < need->gpus ? SHORT_OF_USABLE_GPUS : SHORT_OF_GPUS;
    bool may_share = machine->slots || (!need->own_cores && (first || need->gpus > 0));
    if (machine->running >= machine_capacity(machine) ||
        (machine_free_cores(machine) < need->threads && !may_share))
        return SHORT_OF_CORES;
    return SHORT_OF_NOTHING;
}

/* A fraction goes to the fullest card that has room, which keeps whole cards whole. */
static void choose_gpus(const Machine *machine, const Need *need, double now, Json *uuids) {
    const Gpu *fullest = NULL;
    int wanted = need->gpus;
    for (guint i = 0; wanted > 0 && i < machine->gpus->len; i++) {
        const Gpu *gpu = &g_array_index(machine->gpus, Gpu, i);
        if (!has_room(gpu, need, now))
            continue;
        if (need->share == WHOLE_GPU) {
            json_push(uuids, cJSON_CreateString(gpu->reading.uuid));
            wanted--;
        } else if (!fullest || gpu->share_used > fullest->share_used) {
            fullest = gpu;
        }
    }
    if (fullest)
        json_push(uuids, cJSON_CreateString(fullest->reading.uuid));
}

Json *machine_choose(const Machine *machine, const Need *need, double now) {
    Json *grant = json_object();
    if (need->gpus > 0) {
        choose_gpus(machine, need, now, json_add(grant, "gpus", json_array()));
        json_set_number(grant, "share", need->share);
    }
    if (machine_free_cores(machine) < need->threads)
        return grant;
    Json *cores = json_add(grant, "cores", json_array());
    for (guint i = 0, chosen = 0; chosen < (guint)need->threads; i++)
        if (!g_array_index(machine->cores, Core, i).taken) {
            json_push(cores, cJSON_CreateNumber(g_array_index(machine->cores, Core, i).id));
            chosen++;
        }
    return grant;
}

/* A restored grant may name a card or a core that this daemon wasn't given. */
static void account(Machine *machine, const Json *grant, int sign, double now) {
    machine->running += sign;
    JSON_EACH (uuid, json_get(grant, "gpus")) {
        Gpu *gpu = machine_gpu(machine, uuid->valuestring);
        if (!gpu)
            continue;
        gpu->share_used += sign * (int)json_int(grant, "share", 0);
        gpu->idle_since = now;
        gpu->held_by_others = false;
    }
    JSON_EACH (id, json_get(grant, "cores"))
        for (guint i = 0; i < machine->cores->len; i++)
            if (g_array_index(machine->cores, Core, i).id == id->valueint)
                g_array_index(machine->cores, Core, i).taken = sign > 0;
}

void machine_take(Machine *machine, const Json *grant) {
    account(machine, grant, 1, INFINITY);
}

void machine_release(Machine *machine, const Json *grant, double now) {
    account(machine, grant, -1, now);
}

static void append_cores(GString *text, const Json *cores) {
    g_string_append(text, !cores ? "shared cores" : cores->child->next ? "cores " : "core ");
    for (const Json *first = json_first(cores), *last = NULL; first; first = last->next) {
        for (last = first; last->next && last->next->valueint == last->valueint + 1;)
            last = last->next;
        g_string_append_printf(text, "%s%d", first == cores->child ? "" : ",", first->valueint);
        if (last != first)
            g_string_append_printf(text, "-%d", last->valueint);
    }
}

char *machine_describe_grant(const Machine *machine, const Json *grant) {
    GString *text = g_string_new(NULL);
    JSON_EACH (uuid, json_get(grant, "gpus"))
        g_string_append_printf(text, "%s%d", text->len ? "," : "GPU ",
                               machine_gpu(machine, uuid->valuestring)->reading.index);
    if (text->len == 0)
        append_cores(text, json_get(grant, "cores"));
    return g_string_free(text, false);
}

double machine_share(const Machine *machine, const Need *need) {
    if (need->gpus > 0)
        return (double)need->gpus * need->share / WHOLE_GPU / MAX(1, machine->gpus->len);
    return machine->slots ? 1.0 / machine->slots : (double)need->threads / machine->cores->len;
}
