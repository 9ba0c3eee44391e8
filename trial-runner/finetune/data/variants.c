#include "trial-runner/finetune/data/variants.h"

static Json *crossed(const Json *variants, const Json *choices) {
    Json *product = json_array();
    JSON_EACH (variant, variants)
        JSON_EACH (choice, choices)
            json_set(json_push(product, json_copy(variant)), choices->string, json_copy(choice));
    return product;
}

Json *variants_list(const Json *space, Error *error) {
    g_autoptr(Json) variants = json_array();
    json_push(variants, json_object());
    JSON_EACH (choices, space) {
        const FinetuneSetting *setting = finetune_setting_find(choices->string, error);
        if (!setting)
            return NULL;
        if (!setting->shapes_data || !choices->child)
            continue;
        if ((int64_t)cJSON_GetArraySize(variants) * cJSON_GetArraySize(choices) > MOST_VARIANTS) {
            error_in_field(
                error, "space",
                "the choices of model, files and columns make more than %d combinations, "
                "and each is tokenised; offer fewer choices of `%s`",
                MOST_VARIANTS, choices->string);
            return NULL;
        }
        g_autoptr(Json) before = variants;
        variants = crossed(before, choices);
    }
    return g_steal_pointer(&variants);
}

Json *variants_values(const Json *block, const Json *space, const char *name) {
    if (json_first(json_get(space, name)))
        return json_copy(json_get(space, name));
    Json *values = json_array();
    json_push(values, json_copy(json_get(block, name)));
    return values;
}
