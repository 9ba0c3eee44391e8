#include "search/finetune_space.h"

#include <math.h>
#include <string.h>

#include "common/finetune_settings.h"
#include "search/keys.h"

/* The first row whose pattern is in the last part of the model's name applies. */
static const struct {
    const char *pattern;
    double least_rate, usual_rate, most_rate;
} rates[] = {{"^scratch$", 1e-4, 1e-3, 5e-3},
             {"t5", 3e-5, 3e-4, 1.5e-3},
             {"large", 3e-6, 1e-5, 5e-5},
             {"mini|tiny|xsmall", 2e-5, 1e-4, 5e-4},
             {"", 8e-6, 3e-5, 1.5e-4}};

static const char default_format[] =
    "{\"learning_rate\": [{\"loguniform\": [%s, %s]}, %s],"
    " \"per_device_train_batch_size\": [{\"choice\": [8, 16, 32]}, 16],"
    " \"warmup_ratio\": [{\"choice\": [0, 0.1]}, 0.1],"
    " \"weight_decay\": [{\"choice\": [0.01, 0.1]}, 0.01]}";

/* For each searched setting, its range and its usual value. */
static Json *defaults_for(const char *model) {
    g_autofree char *name = g_path_get_basename(model);
    size_t row = 0;
    while (!g_regex_match_simple(rates[row].pattern, name, G_REGEX_CASELESS, 0))
        row++;
    char least[NUMBER_TEXT_SIZE], most[NUMBER_TEXT_SIZE], usual[NUMBER_TEXT_SIZE];
    g_autofree char *text = g_strdup_printf(
        default_format, number_text(rates[row].least_rate, least),
        number_text(rates[row].most_rate, most), number_text(rates[row].usual_rate, usual));
    Error error;
    return json_parse(text, -1, &error);
}

void finetune_space_add_default(Json *document) {
    const Json *block = json_get(document, "finetune");
    g_autoptr(Json) defaults = defaults_for(json_string(block, "model", ""));
    if (json_get(block, "warmup_steps") ||
        g_str_equal(json_string(block, "lr_scheduler_type", ""), "constant"))
        cJSON_Delete(json_take(defaults, "warmup_ratio"));
    Json *space = json_add(document, "space", json_object());
    g_autoptr(Json) usual = json_object();
    JSON_EACH (pair, defaults)
        if (!json_get(block, pair->string)) {
            json_add(space, pair->string, json_copy(pair->child));
            json_add(usual, pair->string, json_copy(pair->child->next));
        }
    if (!json_get(document, "start_from"))
        json_add(document, "start_from", g_steal_pointer(&usual));
}

static bool check_range(const Parameter *parameter, const char *field, Error *error) {
    const FinetuneSetting *setting = finetune_setting_find(parameter->name, error);
    if (!setting)
        return error_in_field(error, field, "%s", error->message);
    if (setting->shapes_data)
        return error_in_field(error, field, "shapes the data, so search it with {choice: [...]}");
    bool whole = parameter->step >= 1 && parameter->step == trunc(parameter->step);
    return setting->type != SETTING_WHOLE || whole ||
           error_in_field(error, field, "takes whole numbers; use int, choice, or a whole step");
}

/* The data is prepared for each value that such a setting is given, so none may be implied. */
static bool check_mappings(const Parameter *parameter, const char *field, Error *error) {
    for (int i = 0; i < parameter->levels && cJSON_IsObject(parameter->choices[i]); i++) {
        const Json *next = parameter->choices[(i + 1) % (int)parameter->levels];
        JSON_EACH (member, parameter->choices[i]) {
            const FinetuneSetting *setting = finetune_setting_find(member->string, error);
            if (!setting)
                return error_in_field(error, field, "%s", error->message);
            if (setting->shapes_data && !json_get(next, member->string))
                return error_in_field(error, field,
                                      "`%s` shapes the data, so give it in every choice",
                                      member->string);
        }
    }
    return true;
}

static bool check_space(const Space *space, const Json *extremes, Error *error) {
    for (int i = 0; i < space->count; i++) {
        g_autofree char *field = keys_path("space", space->parameters[i].name);
        if (!(space->parameters[i].choices ? check_mappings : check_range)(&space->parameters[i],
                                                                           field, error))
            return false;
    }
    JSON_EACH (values, extremes) {
        g_autofree char *field = keys_path("space", values->string);
        JSON_EACH (value, values)
            if (!finetune_setting_check(values->string, value, error))
                return error_in_field(error, field, "%s", error->message);
    }
    return true;
}

bool finetune_space_check(const Spec *spec, Error *error) {
    g_autoptr(Json) extremes = space_extremes(&spec->space), sample = json_object();
    if (!check_space(&spec->space, extremes, error))
        return false;
    JSON_EACH (values, extremes)
        json_add(sample, values->string, json_copy(values->child));
    g_auto(FinetuneSettings) settings = {0};
    if (!finetune_settings_read(spec->finetune, sample, &settings, error))
        return false;
    return settings.seed < 0 || spec->confirm_top == 0 ||
           error_in_field(error, "confirm",
                          "needs fresh seeds, so take `seed` out of `finetune` and `space`");
}
