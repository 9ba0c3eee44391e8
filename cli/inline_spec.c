#include "cli/inline_spec.h"

#include <string.h>

static const struct {
    const char *name;
    bool required;
    bool columns;
} finetune_options[] = {
    {"model", true},      {"train", true},        {"validation"},          {"test"},
    {"text", true, true}, {"label", false, true}, {"target", false, true},
};

static const char *finetune_part(const Invocation *call) {
    for (size_t i = 0; i < G_N_ELEMENTS(finetune_options); i++)
        if (option(call, finetune_options[i].name))
            return finetune_options[i].name;
    return NULL;
}

const char *inline_spec_part(const Invocation *call) {
    return call->program ? "" : option(call, "space") ? "space" : finetune_part(call);
}

Json *columns_in(const char *text) {
    g_auto(GStrv) names = g_strsplit(text, ",", -1);
    Json *list = json_array();
    for (char **name = names; *name; name++)
        json_push(list, cJSON_CreateString(g_strstrip(*name)));
    return list;
}

/* The range's arguments go to the daemon as YAML, which alone says what is a number. */
static bool append_parameter(GString *spec, const char *text, Error *error) {
    g_autoptr(GRegex) form = g_regex_new(
        "^\\s*([^=]+?)\\s*=\\s*(\\w+)\\((.*?)(?:,\\s*step\\s*=\\s*([^,]+))?\\)\\s*$", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_utf8_validate(text, -1, NULL) || !g_regex_match(form, text, 0, &match))
        return error_set(error, ERROR_INPUT,
                         "--space takes NAME=RANGE, as in --space 'lr=loguniform(1e-6,1e-4)' or "
                         "--space 'batch=choice(16,32)', not '%s'",
                         text);
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    json_append_string(g_string_append(spec, "  "), parts[1]);
    g_string_append_printf(spec, ": {%s: [%s]%s%s}\n", parts[2], parts[3],
                           parts[4] ? ", step: " : "", parts[4] ? parts[4] : "");
    return true;
}

static bool append_space(GString *spec, const GPtrArray *parameters, Error *error) {
    g_string_append(spec, parameters ? "space:\n" : "");
    for (guint i = 0; parameters && i < parameters->len; i++)
        if (!append_parameter(spec, parameters->pdata[i], error))
            return false;
    return true;
}

static bool append_finetune(GString *spec, const Invocation *call, Error *error) {
    g_autoptr(Json) settings = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(finetune_options); i++) {
        const char *name = finetune_options[i].name, *value = option(call, name);
        if (!value && finetune_options[i].required)
            return error_set(error, ERROR_INPUT,
                             "--%s is missing; fine-tuning needs --model, --train, --text, and "
                             "--label or --target",
                             name);
        if (value)
            json_add(settings, name,
                     finetune_options[i].columns && strchr(value, ',') ? columns_in(value)
                                                                       : cJSON_CreateString(value));
    }
    json_append(g_string_append(spec, "finetune: "), settings);
    return true;
}

static bool append_command(GString *spec, const Invocation *call, Error *error) {
    if (finetune_part(call))
        return error_set(error, ERROR_INPUT,
                         "--%s is for the built-in trainer; your command's own options go after it",
                         finetune_part(call));
    if (!call->program[0] || !option(call, "space") || !option(call, "objective"))
        return error_set(error, ERROR_INPUT,
                         "a search over a command needs --space, --objective and the command, as "
                         "in:\nfthpo %s --space 'lr=loguniform(1e-6,1e-4)' --objective eval_loss "
                         "-- python train.py",
                         call->command->name);
    g_autoptr(Json) words = json_array();
    for (char **word = call->program; *word; word++)
        json_push(words, cJSON_CreateString(*word));
    json_append(g_string_append(spec, "command: "), words);
    return true;
}

char *inline_spec(const Invocation *call, Error *error) {
    g_autoptr(GString) spec = g_string_new(NULL);
    if (!call->program && !finetune_part(call)) {
        error_set(error, ERROR_INPUT,
                  "%s needs a spec file, or --model with its data, or a command after --; "
                  "`fthpo run --help` has examples",
                  call->command->name);
        return NULL;
    }
    bool built = append_space(spec, option_values(call, "space"), error) &&
                 (call->program ? append_command : append_finetune)(spec, call, error);
    return built ? g_string_free(g_steal_pointer(&spec), FALSE) : NULL;
}
