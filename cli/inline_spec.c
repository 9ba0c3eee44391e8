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
    return call->program ? "" : finetune_part(call);
}

Json *columns_in(const char *text) {
    g_auto(GStrv) names = g_strsplit(text, ",", -1);
    Json *list = json_array();
    for (char **name = names; *name; name++)
        json_push(list, cJSON_CreateString(g_strstrip(*name)));
    return list;
}

static bool add_finetune(Json *spec, const Invocation *call, Error *error) {
    Json *settings = json_add(spec, "finetune", json_object());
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
    return true;
}

static bool add_command(Json *spec, const Invocation *call, Error *error) {
    if (finetune_part(call))
        return error_set(error, ERROR_INPUT,
                         "--%s is for the built-in trainer; your command's own options go after it",
                         finetune_part(call));
    if (!call->program[0] || !option(call, "space") || !option(call, "objective"))
        return error_set(error, ERROR_INPUT,
                         "a search over a command needs --space, --objective and the command, as "
                         "in:\nfthpo %s " COMMAND_SEARCH_EXAMPLE,
                         call->command->name);
    Json *words = json_add(spec, "command", json_array());
    for (char **word = call->program; *word; word++)
        json_push(words, cJSON_CreateString(*word));
    return true;
}

char *inline_spec(const Invocation *call, Error *error) {
    g_autoptr(Json) spec = json_object();
    if (!call->program && !finetune_part(call)) {
        error_set(error, ERROR_INPUT,
                  "%s needs a spec file, or --model with its data, or a command after --; "
                  "`fthpo run --help` has examples",
                  call->command->name);
        return NULL;
    }
    return (call->program ? add_command : add_finetune)(spec, call, error) ? json_print(spec)
                                                                           : NULL;
}
