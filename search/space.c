#include "search/space.h"

#include <math.h>
#include <string.h>

#include "search/document.h"
#include "search/keys.h"

enum { MAX_NAME_LENGTH = 100, MAX_NAMES = 1000 };

static bool sets_several(const Parameter *parameter) {
    return parameter->choices && cJSON_IsObject(parameter->choices[0]);
}

/* "int(2, 8)" is {int: [2, 8]}, and a range's third number is its step. NULL for other text. */
static Json *spell_out_call(const char *text) {
    const char *open = strchr(text, '(');
    if (!open || !g_str_has_suffix(text, ")"))
        return NULL;
    g_autofree char *form = g_strstrip(g_strndup(text, open - text));
    g_autofree char *list_text = g_strdup_printf("[%.*s]", (int)strlen(open) - 2, open + 1);
    Error error;
    Json *list = document_read(list_text, strlen(list_text), NULL, &error);
    if (!list)
        return NULL;
    Json *mapping = json_object();
    json_add(mapping, form, list);
    if (!g_str_equal(form, "choice") && cJSON_GetArraySize(list) == 3)
        json_add(mapping, "step", cJSON_DetachItemFromArray(list, 2));
    return mapping;
}

/* Names become flags, so they can't start with a dash. `owners` maps each to its parameter. */
static bool claim_name(GHashTable *owners, const char *name, const char *owner, Error *error) {
    g_autofree char *field = keys_path("space", owner);
    const char *earlier = g_hash_table_lookup(owners, name);
    if (earlier)
        return earlier == owner ||
               error_in_field(error, field, "`%s` is set by space.%s too; keep one", name, earlier);
    if (strlen(name) > MAX_NAME_LENGTH ||
        !g_regex_match_simple("^" SPACE_NAME_PATTERN "\\z", name, 0, 0))
        return error_in_field(error, field,
                              "`%.100s` can't be a parameter's name: use up to 100 letters, digits "
                              "and _ . / -, starting with a letter",
                              name);
    g_hash_table_insert(owners, (char *)name, (char *)owner);
    return g_hash_table_size(owners) <= MAX_NAMES ||
           error_in_field(error, field, "the space sets more than 1,000 names");
}

static bool claim_names(GHashTable *owners, const Parameter *parameter, Error *error) {
    if (!sets_several(parameter))
        return claim_name(owners, parameter->name, parameter->name, error);
    for (int i = 0; i < parameter->levels; i++)
        JSON_EACH (member, parameter->choices[i])
            if (!claim_name(owners, member->string, parameter->name, error))
                return false;
    return true;
}

bool space_read(Space *space, Json *block, Error *error) {
    if (block && !cJSON_IsObject(block))
        return error_in_field(error, "space", "must be a mapping, such as {lr: {uniform: [0, 1]}}");
    if (cJSON_GetArraySize(block) > SPACE_MAX_PARAMETERS)
        return error_in_field(error, "space", "has more than 100 parameters; search fewer");
    g_autoptr(GHashTable) owners = g_hash_table_new(g_str_hash, g_str_equal);
    space->parameters = g_new0(Parameter, cJSON_GetArraySize(block) + 1);
    JSON_EACH (member, block) {
        Json *spelt = cJSON_IsString(member) ? spell_out_call(member->valuestring) : NULL;
        if (spelt)
            member = json_set(block, member->string, spelt);
        Parameter *parameter = &space->parameters[space->count++];
        if (!parameter_read(parameter, member, error) || !claim_names(owners, parameter, error))
            return false;
    }
    return true;
}

void space_clear(Space *space) {
    for (int i = 0; i < space->count; i++)
        parameter_clear(&space->parameters[i]);
    g_free(space->parameters);
    *space = (Space){0};
}

double space_size(const Space *space) {
    double size = 1;
    for (int i = 0; i < space->count; i++)
        size *= space->parameters[i].levels;
    return size;
}

Json *space_params(const Space *space, const double *setting) {
    Json *params = json_object();
    for (int i = 0; i < space->count; i++) {
        const Parameter *parameter = &space->parameters[i];
        if (isnan(setting[i]))
            continue;
        if (!parameter->choices)
            json_add(params, parameter->name, cJSON_CreateNumber(setting[i]));
        else if (sets_several(parameter))
            json_merge(params, parameter->choices[(int)setting[i]]);
        else
            json_add(params, parameter->name, json_copy(parameter->choices[(int)setting[i]]));
    }
    return params;
}

/* How many of the names that a choice sets are in `params` with its values; -1 unless all are. */
static int names_matched(const Parameter *parameter, const Json *choice, const Json *params) {
    if (!sets_several(parameter))
        return cJSON_Compare(choice, json_get(params, parameter->name), true) ? 1 : -1;
    JSON_EACH (member, choice)
        if (!cJSON_Compare(member, json_get(params, member->string), true))
            return -1;
    return cJSON_GetArraySize(choice);
}

static double find_choice(const Parameter *parameter, const Json *params) {
    double found = NAN;
    for (int i = 0, most = -1; i < parameter->levels; i++) {
        int matched = names_matched(parameter, parameter->choices[i], params);
        if (matched > most) {
            most = matched;
            found = i;
        }
    }
    return found;
}

static double find_in_range(const Parameter *parameter, const Json *params) {
    double value = cJSON_GetNumberValue(json_get(params, parameter->name));
    if (!(value >= parameter->low && value <= parameter->high))
        return NAN;
    if (parameter->step == 0)
        return value;
    double level = parameter_value(parameter, parameter_position(parameter, value));
    return fabs(level - value) <= 1e-6 * parameter->step ? level : NAN;
}

int space_setting(const Space *space, const Json *params, double *setting) {
    int found = 0;
    for (int i = 0; i < space->count; i++) {
        const Parameter *parameter = &space->parameters[i];
        setting[i] = (parameter->choices ? find_choice : find_in_range)(parameter, params);
        found += !isnan(setting[i]);
    }
    return found;
}

static void add_extreme(Json *extremes, const char *name, Json *value) {
    Json *list = json_get(extremes, name);
    json_push(list ? list : json_add(extremes, name, json_array()), value);
}

static void add_choice(Json *extremes, const char *name, const Json *choice) {
    if (!cJSON_IsObject(choice))
        add_extreme(extremes, name, json_copy(choice));
    else
        JSON_EACH (member, choice)
            add_extreme(extremes, member->string, json_copy(member));
}

Json *space_extremes(const Space *space) {
    Json *extremes = json_object();
    for (int i = 0; i < space->count; i++) {
        const Parameter *parameter = &space->parameters[i];
        for (int j = 0; parameter->choices && j < parameter->levels; j++)
            add_choice(extremes, parameter->name, parameter->choices[j]);
        for (int end = 0; !parameter->choices && end < 2; end++)
            add_extreme(extremes, parameter->name,
                        cJSON_CreateNumber(parameter_value(parameter, end)));
    }
    return extremes;
}
