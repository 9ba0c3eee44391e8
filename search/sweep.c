#include "search/sweep.h"

#include <math.h>
#include <string.h>

#include "search/document.h"
#include "search/keys.h"
#include "search/space.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

bool sweep_is(const Json *document) {
    return !json_get(document, "space") &&
           (json_get(document, "program") ||
            (json_get(document, "method") && json_get(document, "parameters")));
}

static void copy_member(Json *to, const char *to_key, const Json *from, const char *from_key) {
    if (json_get(from, from_key))
        json_set(to, to_key, json_copy(json_get(from, from_key)));
}

/* A sweep's agent passes a value as Python prints it, in one word. */
static Json *as_python_prints(const Json *value) {
    g_autofree char *text = json_print(value);
    if (cJSON_IsBool(value) || cJSON_IsNull(value))
        return cJSON_CreateString(cJSON_IsNull(value)   ? "None"
                                  : cJSON_IsTrue(value) ? "True"
                                                        : "False");
    return cJSON_IsArray(value) || cJSON_IsObject(value) ? cJSON_CreateString(text)
                                                         : json_copy(value);
}

static bool convert_choice(const Json *from, Json *to, const char *field, Error *error) {
    const Json *values = json_get(from, "values");
    if (values && !cJSON_IsArray(values))
        return error_in_field(error, field, "`values` must be a list");
    Json *list = json_add(to, "choice", json_array());
    if (!values)
        json_push(list, as_python_prints(json_get(from, "value")));
    JSON_EACH (value, values)
        json_push(list, as_python_prints(value));
    return true;
}

typedef struct {
    const char *name, *form;
    bool exponents, quantised;
} Distribution;

static const Distribution *find_distribution(const Json *from) {
    static const Distribution table[] = {{"uniform", "uniform"},
                                         {"int_uniform", "int"},
                                         {"q_uniform", "uniform", false, true},
                                         {"log_uniform", "loguniform", true},
                                         {"log_uniform_values", "loguniform"},
                                         {"q_log_uniform", "loguniform", true, true},
                                         {"q_log_uniform_values", "loguniform", false, true}};
    bool whole = document_written_whole(json_get(from, "min")) &&
                 document_written_whole(json_get(from, "max"));
    const char *name = json_string(from, "distribution", whole ? "int_uniform" : "uniform");
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        if (g_str_equal(table[i].name, name))
            return &table[i];
    return NULL;
}

static bool convert_range(const Json *from, Json *to, const char *field, Error *error) {
    const Distribution *distribution = find_distribution(from);
    if (!distribution)
        return error_in_field(error, field,
                              "fthpo has no such distribution; use values, uniform, int_uniform, "
                              "log_uniform_values or their q_ forms");
    double bounds[] = {json_number(from, "min", NAN), json_number(from, "max", NAN)};
    double step = json_number(from, "q", 1);
    if (!isfinite(bounds[0] + bounds[1]))
        return error_in_field(error, field,
                              "needs `values`, `value`, or the numbers `min` and `max`");
    if (distribution->exponents && bounds[0] > 0 && bounds[1] <= 1 && bounds[0] < 0.01)
        return error_in_field(error, field,
                              "%s takes exponents, so this would search from %.5g to %.5g; for "
                              "these values, write %s_values",
                              distribution->name, exp(bounds[0]), exp(bounds[1]),
                              distribution->name);
    for (int i = 0; i < 2; i++) {
        bounds[i] = distribution->exponents ? exp(bounds[i]) : bounds[i];
        bounds[i] = distribution->quantised ? round(bounds[i] / step) * step : bounds[i];
    }
    json_add(to, distribution->form, cJSON_CreateDoubleArray(bounds, 2));
    if (distribution->quantised)
        json_set_number(to, "step", step);
    return true;
}

static bool refuse_unhonoured(const Json *from, const char *path, Error *error) {
    static const char *const keys[][2] = {
        {"probabilities", "fthpo can't weight choices; remove this key"},
        {"mu", "fthpo has no normal distributions; use min and max"},
        {"parameters", "nested parameters can't be flags; name each in full, as in optimizer.lr"},
        {"controller", "fthpo is the controller; remove this key"},
        {"scheduler", "fthpo schedules the runs itself; remove this key"}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autofree char *field = keys_path(path, keys[i][0]);
        if (json_get(from, keys[i][0]) && !g_str_equal(field, "parameters"))
            return error_in_field(error, field, "%s", keys[i][1]);
    }
    return true;
}

static bool convert_parameters(const Json *parameters, Json *space, Error *error) {
    if (!cJSON_IsObject(parameters))
        return error_in_field(error, "parameters", "must be a mapping");
    JSON_EACH (from, parameters) {
        g_autofree char *field = keys_path("parameters", from->string);
        bool listed = json_get(from, "values") || json_get(from, "value");
        if (!refuse_unhonoured(from, field, error) ||
            !keys_known(from, field, NAMES("values", "value", "distribution", "min", "max", "q"),
                        error) ||
            !(listed ? convert_choice : convert_range)(
                from, json_add(space, from->string, json_object()), field, error))
            return false;
    }
    return true;
}

static void push_arguments(Json *command, const Json *space, const char *dashes) {
    JSON_EACH (parameter, space) {
        g_autofree char *word =
            g_strdup_printf("%s%s={{%s}}", dashes, parameter->string, parameter->string);
        json_push(command, cJSON_CreateString(word));
    }
}

static bool push_word(Json *command, const char *word, const char *program, const Json *space,
                      Error *error) {
    const char *const macros[][2] = {
        {"${env}", "/usr/bin/env"}, {"${interpreter}", "python"}, {"${program}", program}};
    if (g_str_equal(word, "${args}") || g_str_equal(word, "${args_no_hyphens}")) {
        push_arguments(command, space, g_str_equal(word, "${args}") ? "--" : "");
        return true;
    }
    for (size_t i = 0; word && i < G_N_ELEMENTS(macros); i++)
        word = g_str_equal(word, macros[i][0]) ? macros[i][1] : word;
    if (!word)
        return error_in_field(error, "program", "is missing; name the script to run");
    if (g_str_has_prefix(word, "${") || strstr(word, "${envvar:"))
        return error_in_field(error, "command",
                              "fthpo can't fill in %.100s; use ${args} or ${args_no_hyphens}",
                              word);
    json_push(command, cJSON_CreateString(word));
    return true;
}

static bool convert_command(Json *sweep, Json *spec, Error *error) {
    if (!json_get(sweep, "command"))
        json_add(
            sweep, "command",
            cJSON_CreateStringArray(NAMES("${env}", "${interpreter}", "${program}", "${args}"), 4));
    const Json *words = json_get(sweep, "command"), *space = json_get(spec, "space");
    if (!cJSON_IsArray(words) || cJSON_GetArraySize(words) > 1000 ||
        cJSON_GetArraySize(space) > SPACE_MAX_PARAMETERS)
        return error_in_field(error, "command",
                              "must be a list of words, for up to 100 parameters");
    Json *command = json_add(spec, "command", json_array());
    JSON_EACH (word, words) {
        if (!document_make_text(word))
            return error_in_field(error, "command", "must be a list of words");
        if (!push_word(command, word->valuestring, json_string(sweep, "program", NULL), space,
                       error))
            return false;
    }
    return true;
}

static bool convert_metric(const Json *metric, Json *spec, Error *error) {
    if (!metric)
        return error_in_field(
            error, "metric",
            "fthpo ranks the runs, so add `metric: {name: eval_loss, goal: minimize}`");
    if (!keys_known(metric, "metric", NAMES("name", "goal", "target"), error))
        return false;
    Json *objective = json_add(spec, "objective", json_object());
    copy_member(objective, "metric", metric, "name");
    json_set_string(objective, "direction", json_string(metric, "goal", "minimize"));
    /* A sweep ranks a run by its summary, which holds the last value. */
    json_set_string(objective, "over", "last");
    copy_member(spec, "target", metric, "target");
    return true;
}

static bool convert_method(const Json *sweep, Json *spec, Error *error) {
    const char *method = json_string(sweep, "method", "");
    const Json *stopping = json_get(sweep, "early_terminate");
    if (!g_strv_contains(NAMES("bayes", "random", "grid"), method))
        return error_in_field(error, "method", "must be one of bayes, random, grid");
    if (stopping && !keys_known(stopping, "early_terminate",
                                NAMES("type", "min_iter", "max_iter", "s", "eta", "strict"), error))
        return false;
    if (stopping && !g_str_equal(json_string(stopping, "type", ""), "hyperband"))
        return error_in_field(error, "early_terminate.type", "must be hyperband");
    json_set_string(spec, "sampler", g_str_equal(method, "bayes") ? "auto" : method);
    json_set_string(spec, "early_stopping", stopping ? "asha" : "none");
    if (json_get(stopping, "min_iter") || json_get(stopping, "eta") || json_get(stopping, "s")) {
        double eta = json_number(stopping, "eta", 3);
        double first =
            json_number(stopping, "max_iter", NAN) / pow(eta, json_number(stopping, "s", NAN));
        Json *asha = json_add(spec, "asha", json_object());
        json_set_number(asha, "factor", eta);
        if (isfinite(first = json_number(stopping, "min_iter", first)))
            json_set_number(asha, "first_epoch", first);
    }
    return true;
}

Json *sweep_to_spec(Json *sweep, Error *error) {
    g_autoptr(Json) spec = json_object();
    if (!refuse_unhonoured(sweep, "", error) ||
        !keys_known(sweep, "",
                    NAMES("program", "method", "metric", "parameters", "command", "run_cap",
                          "early_terminate", "name", "description", "project", "entity"),
                    error) ||
        !convert_method(sweep, spec, error) ||
        !convert_metric(json_get(sweep, "metric"), spec, error) ||
        !convert_parameters(json_get(sweep, "parameters"), json_add(spec, "space", json_object()),
                            error) ||
        !convert_command(sweep, spec, error))
        return NULL;
    copy_member(spec, "trials", sweep, "run_cap");
    return g_steal_pointer(&spec);
}

char *sweep_key(const char *field) {
    static const char *const keys[][2] = {
        {"space", "parameters"},    {"objective.direction", "metric.goal"},
        {"objective", "metric"},    {"target", "metric"},
        {"trials", "run_cap"},      {"sampler", "method"},
        {"asha", "early_terminate"}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (g_str_has_prefix(field, keys[i][0]))
            return g_strconcat(keys[i][1], i == 0 ? field + strlen("space") : "", NULL);
    return g_strdup(field);
}
