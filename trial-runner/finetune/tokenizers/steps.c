#include "trial-runner/finetune/tokenizers/steps.h"

bool step_is(const Json *step, const char *type) {
    return g_str_equal(json_string(step, "type", ""), type);
}

bool refuse_unsupported(const char *what, const char *name, Error *error) {
    return error_set(error, ERROR_INPUT,
                     "the built-in trainer doesn't have the %s \"%.60s\"; train this model with "
                     "your own script, as `command` trials",
                     what, name);
}

bool steps_flatten(const Json *stage, const char *list_key, Steps *steps, Error *error) {
    if (step_is(stage, "Sequence")) {
        JSON_EACH (step, json_get(stage, list_key))
            if (!steps_flatten(step, list_key, steps, error))
                return false;
    } else if (stage && !cJSON_IsNull(stage)) {
        if (steps->count == MAX_STEPS)
            return error_set(error, ERROR_INPUT, "it has more than %d %s", MAX_STEPS, list_key);
        steps->items[steps->count++] = stage;
    }
    return true;
}
