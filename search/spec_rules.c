#include "search/spec_rules.h"

#include <math.h>
#include <string.h>

#include "common/finetune_settings.h"
#include "search/command.h"
#include "search/direction.h"
#include "search/document.h"
#include "search/finetune_space.h"
#include "search/overrides.h"
#include "search/resources.h"
#include "search/spec_keys.h"

enum { DEFAULT_TRIALS = 20, DEFAULT_CONFIRMATIONS = 3, MAX_START_SETTINGS = 1000 };
#define DAY_S 86400.0
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"

static void spell_out_short_forms(Json *document) {
    if (cJSON_IsString(json_get(document, "objective")))
        overrides_mapping(document, "objective");
    static const char *const switches[] = {"confirm", "slurm"};
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        if (cJSON_IsBool(json_get(document, switches[i])))
            json_set(document, switches[i],
                     json_bool(document, switches[i], false) ? json_object() : NULL);
}

static bool check_misplaced_settings(const Json *document, Error *error) {
    JSON_EACH (member, document) {
        const Key *key = spec_keys();
        while (key->name && !g_str_equal(key->name, member->string))
            key++;
        if (!key->name && json_get(document, "finetune") &&
            finetune_setting_find(member->string, error))
            return error_in_field(error, member->string, "belongs under `finetune`, as finetune.%s",
                                  member->string);
    }
    return true;
}

static bool read_kind(Spec *spec, Error *error) {
    spec->finetune = json_get(spec->document, "finetune");
    spec->command = json_get(spec->document, "command");
    spec->slurm = json_get(spec->document, "slurm");
    bool external = json_bool(spec->document, "external", false);
    spec->kind = spec->finetune ? SPEC_FINETUNE : spec->command ? SPEC_COMMAND : SPEC_EXTERNAL;
    if (!!spec->finetune + !!spec->command + external != 1)
        return error_in_field(error,
                              external        ? "external"
                              : spec->command ? "command"
                                              : "",
                              "a spec needs exactly one of `finetune` (the built-in trainer), "
                              "`command` (your script) and `external: true` (your own loop)");
    if (spec->resumable && !external)
        return error_in_field(error, "resumable", "goes with `external: true` alone; remove it");
    if (spec->slurm && external)
        return error_in_field(error, "slurm", "fthpo doesn't start external trials; remove it");
    return !spec->finetune || spec->epochs == 0 ||
           error_in_field(error, "epochs",
                          "with `finetune`, set finetune.num_train_epochs instead");
}

bool spec_rules_objective(Spec *spec, Error *error) {
    const Json *given = json_get(spec->document, "objective");
    const char *direction = json_string(given, "direction", NULL);
    Objective *objective = &spec->objective;
    objective->metric = json_string(given, "metric", NULL);
    objective->over_last = g_str_equal(json_string(given, "over", "best"), "last");
    objective->maximize = g_strcmp0(direction, "maximize") == 0;
    if (!objective->metric)
        return (spec->finetune && !direction) ||
               error_in_field(
                   error, "objective",
                   "name the metric that ranks the trials, as in `objective: eval_loss`");
    return direction || direction_from_name(objective->metric, &objective->maximize) ||
           error_in_field(error, "objective",
                          "the name doesn't say whether higher is better; write {metric: %.100s, "
                          "direction: maximize}, or minimize",
                          objective->metric);
}

static bool check_command(Spec *spec, Error *error) {
    Json *command = json_get(spec->document, "command");
    bool is_text = document_make_text(command) || (document_make_texts(command) && command->child);
    const char *start = !is_text ? "" : (command->child ? command->child : command)->valuestring;
    if (!start[strspn(start, " \t\n")])
        return error_in_field(error, "command",
                              "must be a command line, or a list of its words; quote any text that "
                              "starts with {{ or holds \": \"");
    return command_check(command, &spec->space, error);
}

static bool read_space(Spec *spec, Error *error) {
    if (spec->finetune && !json_get(spec->document, "space"))
        finetune_space_add_default(spec->document);
    return space_read(&spec->space, json_get(spec->document, "space"), error) &&
           (!spec->finetune || finetune_space_check(spec, error)) &&
           (!spec->command || check_command(spec, error));
}

static bool check_grid(const Space *space, Error *error) {
    for (int i = 0; i < space->count; i++) {
        g_autofree char *field = keys_path("space", space->parameters[i].name);
        if (isinf(space->parameters[i].levels))
            return error_in_field(
                error, field, "a grid can't cover a continuous range; add `step`, or use choice");
    }
    return true;
}

static bool read_budget(Spec *spec, Error *error) {
    bool grid = spec->sampler == SAMPLER_GRID;
    if (grid && !check_grid(&spec->space, error))
        return false;
    if (spec->trials == 0 && spec->max_time_s == 0 && spec->total_epochs == 0 &&
        isnan(spec->target))
        spec_set_trials(spec, grid ? (int64_t)fmin(space_size(&spec->space), SPEC_MAX_TRIALS)
                                   : DEFAULT_TRIALS);
    if (spec->kind == SPEC_EXTERNAL && spec->timeout_s == 0)
        spec->timeout_s = DAY_S;
    return !json_get(spec->document, "asha") || spec->early_stopping == STOPPING_ASHA ||
           error_in_field(error, "asha", "goes with `early_stopping: asha` alone");
}

static bool check_start_setting(const Space *space, const Json *params, const char *path,
                                Error *error) {
    double setting[SPACE_MAX_PARAMETERS];
    space_setting(space, params, setting);
    g_autoptr(Json) understood = space_params(space, setting);
    if (!cJSON_IsObject(params))
        return error_in_field(error, path, "must be a mapping from parameters to values");
    JSON_EACH (value, params) {
        g_autofree char *field = keys_path(path, value->string);
        if (!json_get(understood, value->string))
            return error_in_field(error, field,
                                  "is no value that `space` holds; mend it, or widen the space");
    }
    return true;
}

static bool read_start_from(Spec *spec, Error *error) {
    Json *given = json_get(spec->document, "start_from");
    if (!given || document_make_text(given)) {
        spec->start_search = cJSON_GetStringValue(given);
        return true;
    }
    if (cJSON_IsObject(given)) {
        Json *only = json_take(spec->document, "start_from");
        json_push(given = json_add(spec->document, "start_from", json_array()), only);
    }
    if (cJSON_GetArraySize(given) > MAX_START_SETTINGS)
        return error_in_field(error, "start_from", "lists more than 1,000 settings");
    spec->start_settings = given;
    int index = 0;
    JSON_EACH (params, given) {
        g_autofree char *path = g_strdup_printf("start_from.%d", ++index);
        if (!check_start_setting(&spec->space, params, path, error))
            return false;
    }
    return true;
}

static bool read_env(Spec *spec, const Json *defaults, Error *error) {
    g_autoptr(Json) own = json_take(spec->document, "env");
    if (own && !cJSON_IsObject(own))
        return error_in_field(error, "env", "must be a mapping, such as {HF_HUB_OFFLINE: 1}");
    if (cJSON_GetArraySize(json_get(defaults, "env")) > DOCUMENT_MAX_KEYS)
        return error_in_field(error, "env", "has more than 5,000 variables");
    g_autoptr(Json) merged = json_object();
    json_merge(merged, json_get(defaults, "env"));
    json_merge(merged, own);
    spec->env = json_object();
    JSON_EACH (variable, merged) {
        g_autofree char *field = keys_path("env", variable->string);
        if (cJSON_IsNull(variable))
            continue;
        if (!*variable->string || strchr(variable->string, '=') || !document_make_text(variable))
            return error_in_field(error, field, "a variable has a name with no =, and one value");
        json_add(spec->env, variable->string, json_copy(variable));
    }
    return true;
}

static bool read_workdir(Spec *spec, const Json *defaults, Error *error) {
    const char *base = json_string(defaults, "workdir", NULL);
    const char *path = spec->workdir ? spec->workdir : base;
    if (!path)
        return true;
    if (g_str_equal(path, "~") || g_str_has_prefix(path, "~/")) {
        base = json_string(spec->env, "HOME", NULL);
        path += 1 + strspn(path + 1, "/");
    }
    if (!g_path_is_absolute(path) && !(base && g_path_is_absolute(base)))
        return error_in_field(error, "workdir", "must be an absolute path");
    g_autofree char *whole = g_canonicalize_filename(path, g_path_is_absolute(path) ? "/" : base);
    json_set_string(spec->document, "workdir", whole);
    spec->workdir = json_string(spec->document, "workdir", NULL);
    return true;
}

static bool read_name(Spec *spec, const Json *defaults, Error *error) {
    const char *given = spec->name ? spec->name : json_string(defaults, "name", "");
    g_autofree char *letters = g_strcanon(g_str_to_ascii(given, "C"), NAME_CHARACTERS, '-');
    g_autofree char *fit = g_strndup(letters + strspn(letters, "._-"), SPEC_MAX_NAME);
    if (spec->name && !g_str_equal(fit, given))
        return error_in_field(error, "name",
                              "use up to 64 letters, digits and . _ -, starting with a letter or "
                              "digit, such as `%s`",
                              *fit ? fit : "search");
    spec_set_name(spec, *fit ? fit : "search");
    return true;
}

bool spec_rules_apply(Spec *spec, const Json *defaults, Error *error) {
    spell_out_short_forms(spec->document);
    if (cJSON_IsObject(json_get(spec->document, "confirm")))
        spec->confirm_top = spec->confirm_seeds = DEFAULT_CONFIRMATIONS;
    return check_misplaced_settings(spec->document, error) &&
           keys_read(spec_keys(), spec->document, "", spec, error) && read_kind(spec, error) &&
           read_space(spec, error) && spec_rules_objective(spec, error) &&
           read_budget(spec, error) && read_start_from(spec, error) &&
           read_env(spec, defaults, error) && resources_read(spec, error) &&
           read_workdir(spec, defaults, error) && read_name(spec, defaults, error);
}
