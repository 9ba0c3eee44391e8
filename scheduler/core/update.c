#include "scheduler/core/step.h"

void action_clear(Action *action) {
    g_clear_pointer(&action->error, g_free);
    g_clear_pointer(&action->document, cJSON_Delete);
    g_clear_pointer(&action->slurm, cJSON_Delete);
    g_clear_pointer(&action->planning, planning_free);
    g_clear_pointer(&action->text, g_free);
}

static void clear_folder(void *element) {
    NewFolder *folder = element;
    g_free(folder->folder);
    cJSON_Delete(folder->files);
}

Update *update_new(void) {
    Update *update = g_new(Update, 1);
    update->folders = g_array_new(false, false, sizeof(NewFolder));
    update->writes = writes_new();
    update->actions = g_array_new(false, false, sizeof(Action));
    g_array_set_clear_func(update->folders, clear_folder);
    g_array_set_clear_func(update->actions, (GDestroyNotify)action_clear);
    return update;
}

void update_free(Update *update) {
    g_array_unref(update->folders);
    writes_free(update->writes);
    g_array_unref(update->actions);
    g_free(update);
}
