#include "trial-runner/finetune/models/checkpoint_fit.h"

#include <string.h>

/* What older checkpoints end a name with. */
static const char *const old_endings[][2] = {{"LayerNorm.weight", "LayerNorm.gamma"},
                                             {"LayerNorm.bias", "LayerNorm.beta"},
                                             {"shared.weight", "encoder.embed_tokens.weight"}};

static const TensorShape *find_any_ending(const Weights *weights, const char *name) {
    const TensorShape *found = weights_find(weights, name);
    for (size_t i = 0; !found && i < G_N_ELEMENTS(old_endings); i++) {
        g_autoptr(GString) old = g_string_new(name);
        if (g_string_replace(old, old_endings[i][0], old_endings[i][1], 1))
            found = weights_find(weights, old->str);
    }
    return found;
}

static const TensorShape *find(const Pretrained *pretrained, const char *name) {
    const char *prefix = pretrained->layout->prefix;
    const TensorShape *found = find_any_ending(pretrained->weights, name);
    if (!found && g_str_has_prefix(name, prefix))
        found = find_any_ending(pretrained->weights, name + strlen(prefix));
    return found;
}

static bool same_shape(const TensorShape *a, const TensorShape *b) {
    return a->rank == b->rank && memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) == 0;
}

static char *shape_text(const TensorShape *tensor) {
    GString *text = g_string_new("[");
    for (int i = 0; i < tensor->rank; i++)
        g_string_append_printf(text, "%s%" G_GINT64_FORMAT, i ? ", " : "", tensor->shape[i]);
    return g_string_free(g_string_append_c(text, ']'), FALSE);
}

static bool check_tensor(const Pretrained *pretrained, const TensorShape *needed, Error *error) {
    const TensorShape *found = find(pretrained, needed->name);
    const char *fix = "Use a config.json and weights that were saved together";
    if (!found)
        return error_in_field(error, "model", "the weights have no %s, which this %s needs. %s",
                              needed->name, pretrained->layout->config.name, fix);
    if (same_shape(found, needed))
        return true;
    g_autofree char *has = shape_text(found), *needs = shape_text(needed);
    return error_in_field(error, "model",
                          "%s is %s in the weights, but config.json makes it %s. %s", found->name,
                          has, needs, fix);
}

/* The row of the checkpoint's classifier with this name, or -1. An exact match comes first. */
static int row_named(const Json *id2label, const char *label, int count) {
    int row = -1;
    JSON_EACH (entry, id2label) {
        guint64 id;
        if (!entry->string || !cJSON_IsString(entry) ||
            g_ascii_strcasecmp(entry->valuestring, label) != 0 ||
            !g_ascii_string_to_unsigned(entry->string, 10, 0, count - 1, &id, NULL))
            continue;
        row = (int)id;
        if (strcmp(entry->valuestring, label) == 0)
            break;
    }
    return row;
}

/* Labels 0, 1, 2 mean the classifier's rows, as they do in Transformers. */
static int row_numbered(G_GNUC_UNUSED const Json *id2label, const char *label, int count) {
    guint64 id;
    if (count == 1)
        return 0;
    return g_ascii_string_to_unsigned(label, 10, 0, count - 1, &id, NULL) ? (int)id : -1;
}

static int *match_rows(const Json *id2label, const char *const *labels, int count,
                       int (*row_of)(const Json *, const char *, int)) {
    g_autofree int *rows = g_new(int, count);
    g_autofree bool *taken = g_new0(bool, count);
    for (int i = 0; i < count; i++) {
        rows[i] = row_of(id2label, labels[i], count);
        if (rows[i] < 0 || taken[rows[i]])
            return NULL;
        taken[rows[i]] = true;
    }
    return g_steal_pointer(&rows);
}

static bool has_fitting_classifier(const Pretrained *pretrained, const Json *json) {
    const Json *class = json_first(json_get(json, "architectures"));
    if (cJSON_IsString(class) && !g_str_has_suffix(class->valuestring, "SequenceClassification"))
        return false;
    for (size_t i = 0; i < pretrained->layout->parameters->len; i++) {
        const TensorShape *needed = &layout_parameter(pretrained->layout, i)->shape;
        const TensorShape *found = find(pretrained, needed->name);
        if (!found || !same_shape(found, needed))
            return false;
    }
    return true;
}

static HeadFit fit_head(Pretrained *pretrained, const Json *json, const char *const *labels) {
    static const char *const heads[] = {"classifier.weight", "classifier.out_proj.weight",
                                        "qa_outputs.weight"};
    const Json *id2label = json_get(json, "id2label");
    int count = pretrained->layout->output.outputs;
    if (has_fitting_classifier(pretrained, json)) {
        pretrained->head_rows = match_rows(id2label, labels, count, row_named);
        if (!pretrained->head_rows)
            pretrained->head_rows = match_rows(id2label, labels, count, row_numbered);
        return pretrained->head_rows ? HEAD_KEPT : HEAD_REPLACED;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(heads); i++)
        if (weights_find(pretrained->weights, heads[i]))
            return HEAD_REPLACED;
    return HEAD_NEW;
}

static bool check_body(const Pretrained *pretrained, Error *error) {
    for (size_t i = 0; i < pretrained->layout->parameters->len; i++) {
        const Parameter *parameter = layout_parameter(pretrained->layout, i);
        if (parameter->part == PART_BODY && !check_tensor(pretrained, &parameter->shape, error))
            return false;
    }
    return true;
}

Pretrained *pretrained_open(const char *folder, const char *const *labels, Error *error) {
    g_autoptr(Json) json = model_config_read_json(folder, error);
    g_autoptr(Pretrained) pretrained = g_new0(Pretrained, 1);
    ModelConfig config;
    if (!json || !model_config_parse(json, &config, error))
        return NULL;
    if (!config.from_scratch && !(pretrained->weights = weights_open(folder, error))) {
        g_strlcpy(error->field, "model", sizeof error->field);
        return NULL;
    }
    /* Transformers 5 calls every T5 tied, so for Flan-T5 only the weights can tell. */
    if (pretrained->weights && config.encoder_decoder && !config.scale_output)
        config.tied_output = !weights_find(pretrained->weights, "lm_head.weight");
    pretrained->layout = layout_new(&config, labels ? (int)g_strv_length((char **)labels) : 1);
    if (pretrained->weights) {
        if (!check_body(pretrained, error))
            return NULL;
        pretrained->head =
            config.encoder_decoder || !labels ? HEAD_KEPT : fit_head(pretrained, json, labels);
    }
    return g_steal_pointer(&pretrained);
}

void pretrained_close(Pretrained *pretrained) {
    if (!pretrained)
        return;
    g_clear_pointer(&pretrained->weights, weights_close);
    layout_free(pretrained->layout);
    g_free(pretrained->head_rows);
    g_free(pretrained);
}

const TensorShape *pretrained_source(const Pretrained *pretrained, const Parameter *parameter) {
    if (!pretrained->weights || (parameter->part == PART_CLASSIFIER && !pretrained->head_rows))
        return NULL;
    const TensorShape *found = find(pretrained, parameter->shape.name);
    return found && same_shape(found, &parameter->shape) ? found : NULL;
}

bool checkpoint_check(const char *folder, const char *const *labels, HeadFit *head, Error *error) {
    g_autoptr(Pretrained) pretrained = pretrained_open(folder, labels, error);
    if (pretrained)
        *head = pretrained->head;
    return pretrained != NULL;
}
