/* The keys of a spec's `finetune` block: one table that checks them, reads them and documents them.
 * Training settings have the names and defaults of Hugging Face's TrainingArguments. */
#pragma once

#include "common/json.h"

typedef enum {
    TASK_AUTO, /* follows from the labels; a prepared data set never has this */
    TASK_CLASSIFICATION,
    TASK_MULTI_LABEL,
    TASK_REGRESSION,
    TASK_TEXT_TO_TEXT,
} Task;

typedef enum {
    SCHEDULE_LINEAR,
    SCHEDULE_COSINE,
    SCHEDULE_CONSTANT, /* ignores any warm-up, as in Transformers */
    SCHEDULE_CONSTANT_WITH_WARMUP,
} Schedule;

typedef enum { QUOTING_AUTO, QUOTING_CSV, QUOTING_NONE } Quoting;

/* Each member has its key's name. Text and columns are NULL where the key is absent. */
typedef struct {
    Json *given; /* the keys that were set, which own every pointer below */

    const char *model, *train, *validation, *test;
    const Json *text, *label, *target; /* a name or a number, or a list of them */
    const Json *label_names;           /* a file's path, or a list */
    const char *prefix, *encoding, *delimiter;
    Quoting quoting;
    bool header;
    Task problem_type;
    double validation_share;
    int max_train_samples, max_eval_samples; /* 0: all */
    int max_length, max_target_length;       /* 0: the model's limit, at most 512 */

    double learning_rate, num_train_epochs;
    int max_steps; /* above 0, it replaces num_train_epochs */
    int per_device_train_batch_size, gradient_accumulation_steps;
    int per_device_eval_batch_size; /* 0: as many rows as fit */
    Schedule lr_scheduler_type;
    double warmup_ratio;
    double warmup_steps; /* above 0, it replaces warmup_ratio; below 1, it is a ratio itself */
    double weight_decay, adam_beta1, adam_beta2, adam_epsilon;
    double max_grad_norm; /* 0: no clipping */
    double dropout;       /* negative: the model's own rates */
    double label_smoothing_factor;
    double layerwise_lr_decay; /* each layer's rate is this times the one above it */
    int frozen_layers;         /* above 0: the embeddings, and this many layers from the bottom */
    int patience;              /* evaluations with no better objective; 0: never stop */
    int seed;                  /* negative: the search's seed */
    bool bf16;                 /* where the device has it */

    int generation_num_beams;
    int generation_max_length; /* counts the start token; 0: enough for the longest target */
    double repetition_penalty, length_penalty;
} FinetuneSettings;

typedef enum {
    SETTING_NUMBER,
    SETTING_WHOLE,
    SETTING_FLAG,
    SETTING_TEXT,
    SETTING_WORD,    /* one of `words` */
    SETTING_COLUMNS, /* a name or a number, or a list of at most `most` of them */
} SettingType;

typedef struct {
    const char *name;
    size_t offset;
    SettingType type;
    const char *help;
    double fallback;
    double least, most; /* of a value that the user gives; a fallback outside them means "unset" */
    /* Every setting can be searched. These shape the prepared data, so only by `choice`. */
    bool shapes_data;
    bool required;
    const char *const *words;
} FinetuneSetting;

/* The table, which ends with a NULL name. */
const FinetuneSetting *finetune_settings_table(void);
/* An unknown name is refused with the nearest one. */
const FinetuneSetting *finetune_setting_find(const char *name, Error *error);
/* Checks a value, a choice or a bound. Errors here and below are ERROR_INPUT, name the key in
 * their message, and have `finetune.KEY` as their field. */
bool finetune_setting_check(const char *name, const Json *value, Error *error);

/* Lays `params` (may be NULL) over `block`, checks the result, and fills in the defaults. A null
 * value leaves its key unset. Clear `settings` afterwards, whatever the result. */
bool finetune_settings_read(const Json *block, const Json *params, FinetuneSettings *settings,
                            Error *error);
void finetune_settings_clear(FinetuneSettings *settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FinetuneSettings, finetune_settings_clear)

/* The word for `problem_type`, which but for text_to_text is also that of a model's config.json. */
const char *task_problem_type(Task task);
