#include "trial-runner/finetune/data/fit.h"

#include "common/text.h"
#include "trial-runner/finetune/data/split_file.h"
#include "trial-runner/finetune/data/summary.h"
#include "trial-runner/finetune/data/variants.h"
#include "trial-runner/finetune/metrics/metrics.h"

#define MANY_CUT 0.25

const char *fit_objective(Task task, const char *asked, Error *error) {
    const char *const *names = metrics_names(task);
    if (!asked || g_strv_contains(names, asked))
        return asked ? asked : names[0];
    g_autofree char *list = g_strjoinv(", ", (char **)names);
    g_autofree char *prefixed =
        g_strconcat(g_str_has_prefix(asked, "eval_") ? "" : "eval_", asked, NULL);
    error_in_field(error, "objective",
                   "the task is %s, which doesn't report `%s`; the nearest is `%s`. Set "
                   "`objective:` to one of %s",
                   task_words(task), asked, text_nearest(prefixed, names), list);
    return NULL;
}

static bool is_given(const Variant *variant, const char *name) {
    return json_get(variant->block, name) || json_get(variant->space, name);
}

static void warn_of_unused(const Variant *variant, Task task, Findings *findings) {
    enum { GENERATING = 1 << TASK_TEXT_TO_TEXT };
    static const struct {
        const char *name;
        int tasks;
    } uses[] = {{"label_smoothing_factor", 1 << TASK_CLASSIFICATION | GENERATING},
                {"label_names", 1 << TASK_CLASSIFICATION | 1 << TASK_MULTI_LABEL},
                {"max_target_length", GENERATING},
                {"generation_num_beams", GENERATING},
                {"generation_max_length", GENERATING},
                {"repetition_penalty", GENERATING},
                {"length_penalty", GENERATING}};
    for (size_t i = 0; i < G_N_ELEMENTS(uses); i++)
        if (!(uses[i].tasks & 1 << task) && is_given(variant, uses[i].name))
            findings_warn(findings, "unused_setting", "`%s` has no effect on %s", uses[i].name,
                          task_words(task));
}

static bool is_positive(const Json *value) {
    return value->valuedouble > 0;
}

static bool is_text(const Json *value) {
    return cJSON_IsString(value);
}

static bool is_constant(const Json *schedule) {
    return g_strcmp0(schedule->valuestring, "constant") == 0;
}

static bool is_greedy(const Json *beams) {
    return beams->valuedouble <= 1;
}

static bool holds_in_every_trial(const Variant *variant, const char *name,
                                 bool (*holds)(const Json *)) {
    g_autoptr(Json) values = variants_values(variant->block, variant->space, name);
    JSON_EACH (value, values)
        if (!holds(value))
            return false;
    return true;
}

static void warn_of_overruled(const Variant *variant, Findings *findings) {
    static const char no_warmup[] = "is constant; use constant_with_warmup";
    static const struct {
        const char *name, *other;
        bool (*overrules)(const Json *other);
        const char *why;
    } rules[] = {{"num_train_epochs", "max_steps", is_positive, "is set"},
                 {"warmup_ratio", "warmup_steps", is_positive, "is set"},
                 {"warmup_ratio", "lr_scheduler_type", is_constant, no_warmup},
                 {"warmup_steps", "lr_scheduler_type", is_constant, no_warmup},
                 {"validation_share", "validation", is_text, "is set"},
                 {"length_penalty", "generation_num_beams", is_greedy, "is 1"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (is_given(variant, rules[i].name) &&
            holds_in_every_trial(variant, rules[i].other, rules[i].overrules))
            findings_warn(findings, "unused_setting", "`%s` has no effect while `%s` %s",
                          rules[i].name, rules[i].other, rules[i].why);
}

static void warn_of_uneven_scoring(const Json *space, Findings *findings) {
    static const char *const names[] = {"validation", "validation_share", "max_eval_samples",
                                        "label",      "target",           "problem_type"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (cJSON_GetArraySize(json_get(space, names[i])) > 1)
            findings_warn(findings, "uneven_scoring",
                          "searching `%s` changes what trials are scored on, so the ranking may "
                          "only show which is easiest",
                          names[i]);
}

/* T5 may have no output layer of its own, so its last layer always trains. */
static bool check_frozen_layers(const Variant *variant, const BaseModel *model, Error *error) {
    const ModelConfig *config = &model->config;
    int most = config->layers + config->decoder_layers - config->encoder_decoder;
    g_autoptr(Json) values = variants_values(variant->block, variant->space, "frozen_layers");
    JSON_EACH (value, values)
        if (value->valuedouble > most)
            return error_in_field(
                error, "finetune.frozen_layers",
                "`frozen_layers` is %g, but %s has only %d layer%s to freeze; lower it",
                value->valuedouble, model->name, most, plural(most));
    return true;
}

typedef struct {
    const char *setting, *noun;
    size_t (*uncut_length)(const Split *split, size_t row);
} Limit;

static void say_cut(const Limit *limit, size_t most, const Split *train, const char *model,
                    Findings *findings) {
    size_t cut = 0, tokens = 0;
    for (size_t row = 0; row < train->rows; row++) {
        cut += limit->uncut_length(train, row) > most;
        tokens += limit->uncut_length(train, row);
    }
    double share = (double)cut / (double)train->rows;
    findings_say(findings, "%s: training %s average %.0f tokens; %s %zu cuts %zu (%.1f%%)", model,
                 limit->noun, (double)tokens / (double)train->rows, limit->setting, most, cut,
                 100 * share);
    if (share > MANY_CUT)
        findings_warn(findings, "truncation", "`%s: %zu` cuts %.0f%% of the training %s",
                      limit->setting, most, 100 * share, limit->noun);
}

static bool try_limit(const Variant *variant, const Limit *limit, const Json *value,
                      Findings *findings, Error *error) {
    g_autoptr(Json) params = json_copy(variant->params);
    json_set(params, limit->setting, json_copy(value));
    g_auto(FinetuneSettings) settings;
    if (!finetune_settings_read(variant->block, params, &settings, error))
        return false;
    g_autoptr(Dataset) dataset = dataset_open_in(variant->prepared, &settings, error);
    if (!dataset)
        return false;
    const SplitFile *file = dataset->train.file;
    size_t most = limit->uncut_length == split_uncut_input_length ? file->max_length
                                                                  : file->max_target_length;
    say_cut(limit, most, &dataset->train, settings.model, findings);
    return true;
}

static bool try_limits(const Variant *variant, const Limit *limit, Findings *findings,
                       Error *error) {
    g_autoptr(Json) values = variants_values(variant->block, variant->space, limit->setting);
    JSON_EACH (value, values)
        if (!try_limit(variant, limit, value, findings, error))
            return false;
    return true;
}

bool fit_settings(const Variant *variant, const BaseModel *model, Task task, Findings *findings,
                  Error *error) {
    static const Limit inputs = {"max_length", "texts", split_uncut_input_length};
    static const Limit targets = {"max_target_length", "targets", split_uncut_target_length};
    warn_of_unused(variant, task, findings);
    warn_of_overruled(variant, findings);
    warn_of_uneven_scoring(variant->space, findings);
    return check_frozen_layers(variant, model, error) &&
           try_limits(variant, &inputs, findings, error) &&
           (task != TASK_TEXT_TO_TEXT || try_limits(variant, &targets, findings, error));
}
