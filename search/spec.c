#include "search/spec.h"

#include <math.h>
#include <string.h>

#include "search/document.h"
#include "search/overrides.h"
#include "search/spec_rules.h"
#include "search/sweep.h"

enum { DEFAULT_SEED = 42 };

static size_t text_length(const SpecSource *source) {
    return source->length < 0 ? strlen(source->text) : (size_t)source->length;
}

/* YAML's reader refuses some JSON, such as escaped surrogates, so JSON goes first. A sweep's
 * numbers are needed as they were written, which only YAML's reader keeps. */
static Json *read_document(const SpecSource *source, Error *error) {
    if (text_length(source) > SPEC_MAX_BYTES) {
        error_set(error, ERROR_INPUT, "a spec may be 4 MiB at most; is this the right file?");
        return NULL;
    }
    Json *document = json_parse(source->text, source->length, error);
    if (document && !sweep_is(document))
        return document;
    cJSON_Delete(document);
    return document_read(source->text, text_length(source), NULL, error);
}

static bool read_spec(Spec *spec, const SpecSource *source, bool *is_sweep, Error *error) {
    if (cJSON_IsNull(spec->document))
        spec->document->type = cJSON_Object;
    if (!cJSON_IsObject(spec->document))
        return error_set(error, ERROR_INPUT, "a spec is a mapping of keys, such as `trials: 20`");
    if (!document_check(spec->document, error))
        return false;
    if ((*is_sweep = sweep_is(spec->document))) {
        g_autoptr(Json) sweep = spec->document;
        if (!(spec->document = sweep_to_spec(sweep, error)))
            return false;
    }
    return overrides_apply(spec->document, source->overrides, error) &&
           document_check(spec->document, error) && spec_rules_apply(spec, source->defaults, error);
}

/* Puts the line or the override, and the key, before the message. */
static void locate(const SpecSource *source, bool is_sweep, Error *error) {
    g_autofree char *key = is_sweep ? sweep_key(error->field) : g_strdup(error->field);
    g_autoptr(GHashTable) lines = document_lines_new();
    Error ignored;
    cJSON_Delete(document_read(source->text, text_length(source), lines, &ignored));
    const char *override = overrides_find(source->overrides, error->field);
    error_prefix(error, "%s", key);
    if (override && !g_str_has_prefix(override, "env"))
        error_prefix(error, "--set %.200s", override);
    else if (!override && document_line(lines, key) > 0)
        error_prefix(error, "line %d", document_line(lines, key));
}

Spec *spec_parse(const SpecSource *source, Error *error) {
    g_autoptr(Spec) spec = g_new(Spec, 1);
    *spec =
        (Spec){.seed = DEFAULT_SEED, .retries = 1, .target = NAN, .gpus = NAN, .asha_factor = 3};
    bool is_sweep = false;
    spec->document = read_document(source, error);
    if (spec->document && read_spec(spec, source, &is_sweep, error))
        return g_steal_pointer(&spec);
    if (*error->field)
        locate(source, is_sweep, error);
    if (source->file && *source->file)
        error_prefix(error, "%.300s", source->file);
    return NULL;
}

void spec_free(Spec *spec) {
    if (!spec)
        return;
    space_clear(&spec->space);
    cJSON_Delete(spec->document);
    cJSON_Delete(spec->env);
    g_free(spec);
}

void spec_set_name(Spec *spec, const char *name) {
    json_set_string(spec->document, "name", name);
    spec->name = json_string(spec->document, "name", NULL);
}

void spec_set_trials(Spec *spec, int64_t trials) {
    json_set_number(spec->document, "trials", (double)trials);
    spec->trials = trials;
}

void spec_lift_limits(Spec *spec) {
    static const char *const keys[] = {"max_time", "total_epochs", "target"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        cJSON_Delete(json_take(spec->document, keys[i]));
    spec->max_time_s = spec->total_epochs = 0;
    spec->target = NAN;
}

bool spec_set_objective(Spec *spec, const char *metric, Error *error) {
    if (spec->objective.metric)
        return true;
    Json *objective = json_get(spec->document, "objective");
    json_set_string(objective ? objective : json_add(spec->document, "objective", json_object()),
                    "metric", metric);
    return spec_rules_objective(spec, error);
}

double spec_most_settings(const Spec *spec) {
    return fmin(spec->trials > 0 ? (double)spec->trials : INFINITY, space_size(&spec->space));
}

Json *spec_objective_json(const Spec *spec) {
    if (!spec->objective.metric)
        return NULL;
    Json *objective = json_object();
    json_set_string(objective, "metric", spec->objective.metric);
    json_set_string(objective, "direction", spec->objective.maximize ? "maximize" : "minimize");
    json_set_string(objective, "over", spec->objective.over_last ? "last" : "best");
    return objective;
}
