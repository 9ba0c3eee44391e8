#include "common/finetune_settings.h"

#include <math.h>
#include <stddef.h>

#include "common/text.h"

enum { LONGEST_INPUT = 65536, MOST_LABEL_COLUMNS = 100000, BILLION = 1000000000 };

static const char *const problem_types[] = {[TASK_AUTO] = "auto",
                                            [TASK_CLASSIFICATION] = "single_label_classification",
                                            [TASK_MULTI_LABEL] = "multi_label_classification",
                                            [TASK_REGRESSION] = "regression",
                                            [TASK_TEXT_TO_TEXT] = "text_to_text",
                                            NULL};

static const char *const schedules[] = {[SCHEDULE_LINEAR] = "linear",
                                        [SCHEDULE_COSINE] = "cosine",
                                        [SCHEDULE_CONSTANT] = "constant",
                                        [SCHEDULE_CONSTANT_WITH_WARMUP] = "constant_with_warmup",
                                        NULL};

static const char *const quotings[] = {
    [QUOTING_AUTO] = "auto", [QUOTING_CSV] = "csv", [QUOTING_NONE] = "none", NULL};

#define KEY(member, kind) #member, offsetof(FinetuneSettings, member), SETTING_##kind
#define DATA .shapes_data = true

/* After the help come the default, the least value and the greatest. */
static const FinetuneSetting table[] = {
    {KEY(model, TEXT), "a Hugging Face Hub name, a folder, or scratch", DATA, .required = true},
    {KEY(train, TEXT), "the CSV, TSV or JSON Lines file to train on", DATA, .required = true},
    {KEY(validation, TEXT), "the file that ranks the trials", DATA},
    {KEY(test, TEXT), "a file scored once, for the winner alone", DATA},
    {KEY(text, COLUMNS), "the input's column, or a pair of them", .most = 2, DATA},
    {KEY(label, COLUMNS), "the label's column, or a list of 0/1 columns",
     .most = MOST_LABEL_COLUMNS, DATA},
    {KEY(target, COLUMNS), "the column of text to generate", .most = 1, DATA},
    {KEY(label_names, COLUMNS), "names for the labels 0, 1, 2...: a list, or a file of lines",
     .most = MOST_LABEL_COLUMNS, DATA},
    {KEY(prefix, TEXT), "text put before every input", DATA},
    {KEY(encoding, TEXT), "the files' encoding, where it isn't UTF-8", DATA},
    {KEY(delimiter, TEXT), "the character between a row's fields", DATA},
    {KEY(quoting, WORD), "whether a field may be wrapped in quotes", DATA, .words = quotings},
    {KEY(header, FLAG), "whether the files name their columns", true, DATA},
    {KEY(problem_type, WORD), "the task", TASK_AUTO, DATA, .words = problem_types},
    {KEY(validation_share, NUMBER), "the share of train held out without a validation file", 0.1,
     0.0001, 0.9, DATA},
    {KEY(max_train_samples, WHOLE), "train on a seeded sample of about this many rows", 0, 1,
     BILLION, DATA},
    {KEY(max_eval_samples, WHOLE), "validate on a seeded sample of about this many rows", 0, 1,
     BILLION, DATA},
    {KEY(max_length, WHOLE), "the most tokens of an input", 0, 6, LONGEST_INPUT},
    {KEY(max_target_length, WHOLE), "the most tokens of a target", 0, 2, LONGEST_INPUT},

    {KEY(learning_rate, NUMBER), "AdamW's peak rate", 5e-5, 0, 1000},
    {KEY(num_train_epochs, NUMBER), "passes over the training rows", 3, 0.001, 100000},
    {KEY(max_steps, WHOLE), "optimiser steps, in place of num_train_epochs", -1, -1, BILLION},
    {KEY(per_device_train_batch_size, WHOLE), "rows in a batch", 8, 1, 1000000},
    {KEY(gradient_accumulation_steps, WHOLE), "batches in an optimiser step", 1, 1, 1000000},
    {KEY(per_device_eval_batch_size, WHOLE), "the most rows evaluated at once", 0, 1, 1000000},
    {KEY(lr_scheduler_type, WORD), "how the rate falls", SCHEDULE_LINEAR, .words = schedules},
    {KEY(warmup_ratio, NUMBER), "the share of steps over which the rate rises", 0, 0, 1},
    {KEY(warmup_steps, NUMBER), "the steps over which the rate rises", 0, 0, BILLION},
    {KEY(weight_decay, NUMBER), "AdamW's decay, which spares biases and norms", 0, 0, 100},
    {KEY(adam_beta1, NUMBER), "the decay of the gradient's mean", 0.9, 0, 0.999999},
    {KEY(adam_beta2, NUMBER), "the decay of the gradient's square", 0.999, 0, 0.999999},
    {KEY(adam_epsilon, NUMBER), "added to the update's denominator", 1e-8, 1e-30, 1},
    {KEY(max_grad_norm, NUMBER), "the norm that gradients are clipped to; 0 for none", 1, 0, 1e9},
    {KEY(dropout, NUMBER), "one rate for all of the model's dropout", -1, 0, 0.99},
    {KEY(label_smoothing_factor, NUMBER), "the share spread over all classes", 0, 0, 1},
    {KEY(layerwise_lr_decay, NUMBER), "a layer's rate over that of the one above", 1, 0, 1},
    {KEY(frozen_layers, WHOLE), "bottom layers left untrained, with the embeddings", 0, 0, 1000},
    {KEY(patience, WHOLE), "evaluations with no gain that end a trial", 0, 0, BILLION},
    {KEY(seed, WHOLE), "the training seed, in place of the search's", -1, 0, G_MAXINT32},
    {KEY(bf16, FLAG), "whether to use bf16 where the device has it", true},

    {KEY(generation_num_beams, WHOLE), "beams to search; 1 is greedy", 1, 1, 64},
    {KEY(generation_max_length, WHOLE), "the most tokens to generate", 0, 2, LONGEST_INPUT},
    {KEY(repetition_penalty, NUMBER), "above 1, discourages repeated tokens", 1, 0.01, 100},
    {KEY(length_penalty, NUMBER), "the power of its length that divides a beam's score", 1, -10,
     10},
    {NULL},
};

const FinetuneSetting *finetune_settings_table(void) {
    return table;
}

const char *task_problem_type(Task task) {
    return problem_types[task];
}

static bool refuse(const char *name, char *message, Error *error) {
    g_autofree char *field = g_strconcat("finetune.", name, NULL), *owned = message;
    return error_in_field(error, field, "%s", owned);
}

/* `lr`, `batch_size` and `epochs` are many edits from the names that they stand for. */
static const char *likely_meant(const char *name, const char *const *names) {
    if (g_str_equal(name, "lr"))
        return "learning_rate";
    const char *nearest = text_nearest(name, names);
    for (; *names && text_distance(name, nearest) > 2; names++)
        if (g_str_has_suffix(*names, name) || g_str_has_prefix(*names, name))
            return *names;
    return nearest;
}

const FinetuneSetting *finetune_setting_find(const char *name, Error *error) {
    const char *names[G_N_ELEMENTS(table)] = {NULL};
    for (size_t i = 0; table[i].name; i++) {
        if (g_str_equal(table[i].name, name))
            return &table[i];
        names[i] = table[i].name;
    }
    refuse(name,
           g_strdup_printf("`%s` is not a finetune setting; the nearest is `%s`", name,
                           likely_meant(name, names)),
           error);
    return NULL;
}

static int word_index(const FinetuneSetting *setting, const Json *value) {
    for (int i = 0; cJSON_IsString(value) && setting->words[i]; i++)
        if (g_str_equal(setting->words[i], value->valuestring))
            return i;
    return -1;
}

static bool is_name(const Json *value) {
    return cJSON_IsString(value) || cJSON_IsNumber(value) || cJSON_IsBool(value);
}

static bool are_names(const Json *value, double most) {
    if (!cJSON_IsArray(value))
        return is_name(value);
    JSON_EACH (item, value)
        if (!is_name(item))
            return false;
    return value->child && cJSON_GetArraySize(value) <= most;
}

static bool fits(const FinetuneSetting *setting, const Json *value) {
    double number = cJSON_IsNumber(value) ? value->valuedouble : NAN;
    bool in_range = number >= setting->least && number <= setting->most;
    switch (setting->type) {
    case SETTING_NUMBER:
        return in_range;
    case SETTING_WHOLE:
        return in_range && number == trunc(number);
    case SETTING_FLAG:
        return cJSON_IsBool(value);
    case SETTING_TEXT:
        return cJSON_IsString(value);
    case SETTING_WORD:
        return word_index(setting, value) >= 0;
    default:
        return are_names(value, setting->most);
    }
}

static char *expectation(const FinetuneSetting *setting) {
    char least[NUMBER_TEXT_SIZE], most[NUMBER_TEXT_SIZE];
    number_text(setting->least, least);
    number_text(setting->most, most);
    g_autofree char *words = setting->words ? g_strjoinv(", ", (char **)setting->words) : NULL;
    switch (setting->type) {
    case SETTING_NUMBER:
        return g_strdup_printf("a number from %s to %s", least, most);
    case SETTING_WHOLE:
        return g_strdup_printf("a whole number from %s to %s", least, most);
    case SETTING_FLAG:
        return g_strdup("true or false");
    case SETTING_TEXT:
        return g_strdup("text");
    case SETTING_WORD:
        return g_strdup_printf("one of %s", words);
    default:
        return setting->most == 1 ? g_strdup("one name")
                                  : g_strdup_printf("a name, or a list of at most %s", most);
    }
}

bool finetune_setting_check(const char *name, const Json *value, Error *error) {
    const FinetuneSetting *setting = finetune_setting_find(name, error);
    if (!setting || cJSON_IsNull(value) || fits(setting, value))
        return setting != NULL;
    g_autofree char *expected = expectation(setting), *given = json_print(value);
    return refuse(
        name,
        g_strdup_printf("`%s` (%s) must be %s, not %.200s", name, setting->help, expected, given),
        error);
}

static void store(const FinetuneSetting *setting, const Json *value, FinetuneSettings *settings) {
    void *member = (char *)settings + setting->offset;
    double number = value ? value->valuedouble : setting->fallback;
    if (setting->type == SETTING_NUMBER)
        *(double *)member = number;
    else if (setting->type == SETTING_WHOLE)
        *(int *)member = (int)number;
    else if (setting->type == SETTING_FLAG)
        *(bool *)member = value ? cJSON_IsTrue(value) : number != 0;
    else if (setting->type == SETTING_TEXT)
        *(const char **)member = value ? value->valuestring : NULL;
    else if (setting->type == SETTING_WORD)
        *(int *)member = value ? word_index(setting, value) : (int)number;
    else
        *(const Json **)member = value;
}

static bool lay_over(Json *given, const Json *values, Error *error) {
    if (values && !cJSON_IsObject(values))
        return error_in_field(error, "finetune", "the finetune settings must be a mapping");
    JSON_EACH (value, values) {
        if (!finetune_setting_check(value->string, value, error))
            return false;
        cJSON_Delete(json_take(given, value->string));
        if (!cJSON_IsNull(value))
            json_add(given, value->string, json_copy(value));
    }
    return true;
}

bool finetune_settings_read(const Json *block, const Json *params, FinetuneSettings *settings,
                            Error *error) {
    *settings = (FinetuneSettings){.given = json_object()};
    if (!lay_over(settings->given, block, error) || !lay_over(settings->given, params, error))
        return false;
    for (const FinetuneSetting *setting = table; setting->name; setting++) {
        const Json *value = json_get(settings->given, setting->name);
        if (!value && setting->required)
            return refuse(setting->name,
                          g_strdup_printf("finetune needs `%s`: %s", setting->name, setting->help),
                          error);
        store(setting, value, settings);
    }
    return true;
}

void finetune_settings_clear(FinetuneSettings *settings) {
    g_clear_pointer(&settings->given, cJSON_Delete);
}
