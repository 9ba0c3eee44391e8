#include "trial-runner/finetune/training/trial.h"

#include <math.h>

#include "trial-runner/finetune/models/device.h"

enum { CPU_MIN_TOKENS = 1024, CPU_THREAD_TOKENS = 512, GPU_TOKENS = 32768 };

double trial_variable(const char *name, double fallback) {
    const char *text = g_getenv(name);
    return text && *text ? g_ascii_strtod(text, NULL) : fallback;
}

static bool read_settings(Trial *trial, const char *search_dir, Error *error) {
    g_autofree char *path = g_build_filename(search_dir, "finetune.json", NULL);
    const char *params_text = g_getenv("FTHPO_PARAMS");
    g_autoptr(Json) request = json_read_file(path, error);
    if (!request)
        return false;
    g_autoptr(Json) params = json_parse(params_text ? params_text : "{}", -1, error);
    if (!params)
        return error_prefix(error, "FTHPO_PARAMS");
    if (!finetune_settings_read(json_get(request, "settings"), params, &trial->settings, error))
        return false;
    double seed = trial_variable("FTHPO_SEED", json_number(request, "seed", 42));
    trial->seed = trial->settings.seed >= 0 ? trial->settings.seed : (int64_t)seed;
    return true;
}

/* From a bias of 0, a short trial would do little but learn that most labels are rare. Half a row
 * on each side keeps the odds finite. */
static void start_head_at_label_odds(const Trial *trial) {
    const Split *train = &trial->dataset->train;
    const Linear *output = &trial->model->layout->output;
    g_autofree size_t *counts = g_new0(size_t, output->outputs);
    g_autofree float *bias = g_new(float, output->outputs);
    split_count_labels(train, counts);
    for (int i = 0; i < output->outputs; i++)
        bias[i] = log(((double)counts[i] + 0.5) / ((double)(train->rows - counts[i]) + 0.5));
    trial->kernels->upload(trial->kernels, trial->model->parameters.values + output->bias, bias,
                           output->outputs * sizeof *bias);
}

static bool open_model(Trial *trial, const char *folder, Error *error) {
    bool generates = trial->dataset->task == TASK_TEXT_TO_TEXT;
    const char *const *labels = generates ? NULL : (const char *const *)trial->dataset->label_names;
    trial->model = model_open(trial->kernels, folder, labels, trial->seed, error);
    if (!trial->model)
        return false;
    if (trial->dataset->task == TASK_MULTI_LABEL && trial->model->head != HEAD_KEPT)
        start_head_at_label_odds(trial);
    if (trial->settings.dropout >= 0)
        model_config_set_dropout(&trial->model->layout->config, trial->settings.dropout);
    trial->tokenizer = generates ? tokenizer_load(folder, error) : NULL;
    return !generates || trial->tokenizer;
}

bool trial_open(Trial *trial, const char *search_dir, const char *model_folder, Channel *channel,
                Error *error) {
    *trial = (Trial){channel};
    if (!read_settings(trial, search_dir, error))
        return false;
    trial->dataset = dataset_open(search_dir, &trial->settings, error);
    trial->kernels = trial->dataset ? device_open(trial->settings.bf16, error) : NULL;
    return trial->kernels &&
           open_model(trial, model_folder ? model_folder : trial->dataset->model_folder, error);
}

void trial_clear(Trial *trial) {
    g_clear_pointer(&trial->tokenizer, tokenizer_free);
    g_clear_pointer(&trial->model, model_free);
    g_clear_pointer(&trial->kernels, device_close);
    g_clear_pointer(&trial->dataset, dataset_free);
    finetune_settings_clear(&trial->settings);
}

int trial_token_budget(const Trial *trial) {
    if (!device_is_host(trial->kernels))
        return GPU_TOKENS;
    return CLAMP(CPU_THREAD_TOKENS * trial->kernels->threads, CPU_MIN_TOKENS, GPU_TOKENS / 4);
}

Goal trial_goal(const Trial *trial, size_t sequences, size_t target_tokens) {
    Task task = trial->dataset->task;
    if (task == TASK_CLASSIFICATION || task == TASK_TEXT_TO_TEXT)
        return (Goal){LOSS_CROSS_ENTROPY,
                      .scale =
                          1.0 / (double)(task == TASK_TEXT_TO_TEXT ? target_tokens : sequences)};
    return (Goal){task == TASK_MULTI_LABEL ? LOSS_BINARY_CROSS_ENTROPY : LOSS_SQUARED_ERROR,
                  .scale = 1.0 / ((double)sequences * trial->dataset->outputs)};
}
