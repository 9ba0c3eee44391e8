#include <inttypes.h>
#include <math.h>

#include "scheduler/core/need.h"
#include "scheduler/core/own_work.h"
#include "scheduler/core/searches.h"
#include "search/passing.h"
#include "storage/layout.h"

enum { CLUSTER_PARALLEL = 8, MOST_ACTIVE_SEARCHES = 1000, SUFFIX_ROOM = 12 };

static const char *const kind_names[] = {
    [SPEC_FINETUNE] = "finetune", [SPEC_COMMAND] = "command", [SPEC_EXTERNAL] = "external"};

bool search_need(const Scheduler *scheduler, const Spec *spec, Need *need, Error *error) {
    if (spec->kind == SPEC_EXTERNAL)
        *need = (Need){.parallel = spec->parallel ? spec->parallel : INT_MAX};
    else if (spec->slurm)
        *need = (Need){.parallel = spec->parallel ? spec->parallel : CLUSTER_PARALLEL,
                       .gpus = isnan(spec->gpus) ? 0 : (int)ceil(spec->gpus),
                       .threads = (int)MAX(1, spec->cpus)};
    else
        return need_of(scheduler->machine, spec,
                       spec->kind == SPEC_COMMAND || scheduler->setup.trainer_has_cuda, need,
                       error);
    return true;
}

static char *unused_name(const Scheduler *scheduler, const char *wanted) {
    char *name = g_strdup(wanted);
    for (int suffix = 2; search_record_named(scheduler, name); suffix++) {
        g_free(name);
        name = g_strdup_printf("%.*s-%d", SPEC_MAX_NAME - SUFFIX_ROOM, wanted, suffix);
    }
    return name;
}

static SearchRecord *new_record(Scheduler *scheduler, Spec *spec, bool is_check) {
    SearchRecord *record = search_record_new();
    /* From the clock, so that a runner left over from a deleted database matches nothing. */
    record->id = scheduler->last_id = MAX(scheduler->last_id + 1, (int64_t)(scheduler->now * 1000));
    record->name = is_check ? g_strdup_printf("_check-%" PRId64, record->id)
                            : unused_name(scheduler, spec->name);
    if (!is_check)
        spec_set_name(spec, record->name);
    record->created_at = scheduler->now;
    record->is_check = is_check;
    record->prepared = spec->kind != SPEC_FINETUNE;
    record->shown = json_object();
    json_set_string(record->shown, "kind", kind_names[spec->kind]);
    json_add(record->shown, "warnings", json_array());
    return record;
}

void search_store_spec(Scheduler *scheduler, Search *search) {
    cJSON_Delete(search->record->spec);
    search->record->spec = json_copy(search->spec->document);
    json_set(search->record->shown, "objective", spec_objective_json(search->spec));
    search_save(scheduler, search);
}

static void make_folder(Scheduler *scheduler, Search *search) {
    NewFolder folder = {search_folder(scheduler->setup.home, search->record->name), json_object()};
    json_add(folder.files, "env.json", json_copy(search->spec->env));
    if (search->spec->kind == SPEC_FINETUNE)
        json_add(folder.files, "finetune.json", own_work_request(search));
    g_array_append_val(scheduler->update->folders, folder);
}

void search_answer_submitter(Scheduler *scheduler, Search *search) {
    Json *shown = search_record_json(search->record);
    json_set_string(shown, "name", search->spec->name);
    answer(scheduler, g_steal_pointer(&search->submitter), shown);
    if (search->record->is_check)
        search_end(scheduler, search, SEARCH_CANCELLED, NULL);
}

static void warn_of_command(Scheduler *scheduler, Search *search) {
    const Spec *spec = search->spec;
    g_autofree char *doubt = spec->command ? passing_doubt(spec->command, &spec->space) : NULL;
    if (doubt)
        search_warn(scheduler, search, "parameters_not_passed", doubt);
}

bool search_submit(Scheduler *scheduler, Search *search, Call *call, Error *error) {
    g_autoptr(Spec) spec = g_steal_pointer(&call->spec);
    Need need;
    if (scheduler->searches->len >= MOST_ACTIVE_SEARCHES)
        return error_set(error, ERROR_CONFLICT,
                         "%d searches are running or paused; cancel some first",
                         MOST_ACTIVE_SEARCHES);
    if (!search_need(scheduler, spec, &need, error))
        return false;
    g_autoptr(SearchRecord) record = new_record(scheduler, spec, call->kind == CALL_CHECK);
    search = search_load(scheduler, record, g_steal_pointer(&spec), call->prior);
    search->need = need;
    search->submitter = call;
    search_store_spec(scheduler, search);
    warn_of_command(scheduler, search);
    if (!search_is_external(search))
        make_folder(scheduler, search);
    if (!record->prepared) {
        own_work_prepare(scheduler, search);
        return true;
    }
    search_begin(scheduler, search);
    search_answer_submitter(scheduler, search);
    return true;
}
