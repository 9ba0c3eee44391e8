#include "trial-runner/finetune/training/evaluation.h"

#include "trial-runner/finetune/models/device.h"
#include "trial-runner/finetune/models/generation.h"
#include "trial-runner/finetune/training/examples.h"

/* A generating step has only one row a beam, so it takes many inputs to keep a device busy. */
enum { CPU_BEAMS_AT_ONCE = 192, GPU_BEAMS_AT_ONCE = 1024, ENCODER_BUDGETS = 6 };

/* A walk over a split in batches, which halve whenever one doesn't fit. */
typedef struct Walk Walk;
struct Walk {
    const Trial *trial;
    const Split *split;
    size_t count;
    int max_rows;
    int max_tokens;
    void (*add)(const Walk *, Batch *, size_t index);
    bool (*run)(const Walk *, const Batch *, size_t first, Error *);
    Goal goal;
    char **texts;
};

static void fill(const Walk *walk, Batch *batch, size_t first) {
    const BatchShape *shape = &batch->shape;
    batch_restart(batch);
    while (first + shape->sequences < walk->count && shape->sequences < walk->max_rows &&
           shape->tokens + shape->target_tokens < walk->max_tokens)
        walk->add(walk, batch, first + shape->sequences);
}

static bool walk_split(Walk *walk, Error *error) {
    int asked = walk->trial->settings.per_device_eval_batch_size;
    g_autoptr(Batch) batch = batch_new(&walk->trial->model->layout->config);
    walk->max_rows = asked > 0 ? MIN(asked, walk->max_rows) : walk->max_rows;
    for (size_t first = 0; first < walk->count;) {
        fill(walk, batch, first);
        if (walk->run(walk, batch, first, error))
            first += batch->shape.sequences;
        else if (error->kind == ERROR_MEMORY && batch->shape.sequences > 1)
            walk->max_rows = batch->shape.sequences / 2;
        else
            return false;
    }
    return true;
}

static void add_example(const Walk *walk, Batch *batch, size_t row) {
    batch_add_example(batch, walk->trial->dataset, walk->split, row);
}

static bool run_examples(const Walk *walk, const Batch *batch, size_t first, Error *error) {
    Goal goal = walk->goal;
    if (goal.logits)
        goal.logits += first * walk->trial->dataset->outputs;
    return model_run(walk->trial->model, batch, &goal, NULL, error);
}

static size_t count_target_tokens(const Dataset *dataset, const Split *split) {
    size_t tokens = 0;
    for (size_t row = 0; dataset->task == TASK_TEXT_TO_TEXT && row < split->rows; row++)
        tokens += split_target_length(split, row);
    return tokens;
}

static bool find_loss_and_logits(const Trial *trial, const Split *split, Predictions *predictions,
                                 Error *error) {
    Kernels *kernels = trial->kernels;
    size_t bytes = split->rows * trial->dataset->outputs * sizeof(float);
    double *results =
        device_allocate(kernels, 2 * sizeof(double) + bytes, "the predictions", error);
    if (!results)
        return false;
    Walk walk = {trial,
                 split,
                 split->rows,
                 G_MAXINT,
                 trial_token_budget(trial),
                 add_example,
                 run_examples,
                 .goal =
                     trial_goal(trial, split->rows, count_target_tokens(trial->dataset, split))};
    walk.goal.total = results;
    walk.goal.logits = bytes ? (float *)(results + 2) : NULL;
    float *logits = g_malloc(bytes);
    predictions->logits = logits;
    bool done = walk_split(&walk, error) &&
                device_download(kernels, &predictions->loss, results, sizeof(double), error) &&
                (!bytes || device_download(kernels, logits, walk.goal.logits, bytes, error));
    kernels->release(kernels, results);
    return done;
}

Decoding trial_decoding(const Trial *trial) {
    const FinetuneSettings *settings = &trial->settings;
    int longest =
        MAX(trial->dataset->train.longest_target, trial->dataset->validation.longest_target);
    return (Decoding){settings->generation_num_beams,
                      settings->generation_max_length > 0 ? settings->generation_max_length
                                                          : longest + 1,
                      settings->repetition_penalty, settings->length_penalty};
}

static void add_input(const Walk *walk, Batch *batch, size_t index) {
    batch_add_row_input(batch, walk->split, walk->split->input_rows[index]);
}

static bool run_inputs(const Walk *walk, const Batch *batch, size_t first, Error *error) {
    Decoding decoding = trial_decoding(walk->trial);
    g_autoptr(GPtrArray) outputs = model_generate(walk->trial->model, batch, &decoding, error);
    for (size_t i = 0; outputs && i < outputs->len; i++) {
        const GArray *tokens = outputs->pdata[i];
        walk->texts[first + i] =
            tokenizer_decode(walk->trial->tokenizer, ints(tokens), tokens->len);
    }
    return outputs != NULL;
}

static bool generate_texts(const Trial *trial, const Split *split, Predictions *predictions,
                           Error *error) {
    int beams = device_is_host(trial->kernels) ? CPU_BEAMS_AT_ONCE : GPU_BEAMS_AT_ONCE;
    predictions->texts = g_new0(char *, split->input_count + 1);
    Walk walk = {trial,
                 split,
                 split->input_count,
                 beams / trial->settings.generation_num_beams,
                 ENCODER_BUDGETS * trial_token_budget(trial),
                 add_input,
                 run_inputs,
                 .texts = predictions->texts};
    return walk_split(&walk, error);
}

bool evaluate(const Trial *trial, const Split *split, Evaluation *evaluation, Error *error) {
    *evaluation = (Evaluation){{0}};
    Predictions *predictions = &evaluation->predictions;
    if (!find_loss_and_logits(trial, split, predictions, error))
        return false;
    if (trial->dataset->task == TASK_TEXT_TO_TEXT &&
        !generate_texts(trial, split, predictions, error))
        return false;
    evaluation->metrics = predictions_score(trial->dataset, split, predictions);
    return true;
}

void evaluation_clear(Evaluation *evaluation) {
    g_free((float *)evaluation->predictions.logits);
    g_strfreev(evaluation->predictions.texts);
    cJSON_Delete(evaluation->metrics);
    *evaluation = (Evaluation){{0}};
}
