#include "scheduler/edge/limits.h"

#include <stdio.h>

static char *limits_path(const char *home) {
    return g_build_filename(home, "limits.json", NULL);
}

bool limits_remember(const char *home, const Machine *machine, bool chose_gpus, Error *error) {
    g_autofree char *path = limits_path(home);
    g_autoptr(Json) limits = json_object();
    json_set_number(limits, "slots", machine->slots);
    Json *uuids = chose_gpus ? json_add(limits, "gpus", json_object()) : NULL;
    for (guint i = 0; uuids && i < machine->gpus->len; i++)
        json_set_bool(uuids, g_array_index(machine->gpus, Gpu, i).reading.uuid, true);
    return json_write_file(path, limits, 0600, error);
}

bool limits_apply(const char *home, Machine *machine, Error *error) {
    g_autofree char *path = limits_path(home);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(Json) limits = json_read_file(path, error);
    const Json *uuids = json_get(limits, "gpus");
    machine->slots = (int)json_int(limits, "slots", 0);
    if (uuids || machine->slots)
        fprintf(stderr, "fthpo: keeping to the GPUs and slots of the last `serve`, in %s\n", path);
    for (guint i = machine->gpus->len; uuids && i-- > 0;)
        if (!json_get(uuids, g_array_index(machine->gpus, Gpu, i).reading.uuid))
            g_array_remove_index(machine->gpus, i);
    return limits != NULL;
}
