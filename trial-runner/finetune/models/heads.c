#include "trial-runner/finetune/models/heads.h"

/* Logits over a vocabulary dwarf every other activation, so they are made this many rows at a time.
 */
enum { VOCABULARY_ROWS = 512 };

/* The output layer and the loss. `loss` needs only its rows, and its labels or targets. */
static void score_rows(Pass *pass, const Goal *goal, Loss loss, const void *y, float *logits,
                       void *dy) {
    const Linear *output = &pass->layout->output;
    if (!logits)
        logits = pass_take_bytes(pass, sizeof(float) * loss.rows * output->outputs);
    linear_forward_floats(pass, output, y, loss.rows, logits);
    bool in_place = !goal->logits && pass->kernels->precision == PRECISION_FP32;
    void *d_logits = !dy ? NULL : in_place ? logits : pass_take(pass, loss.rows, output->outputs);
    RUN(pass, loss,
        &(Loss){loss.rows, output->outputs, goal->kind, logits, loss.labels, goal->smoothing,
                loss.targets, goal->scale, goal->total, d_logits});
    if (dy)
        linear_backward(pass, output, y, d_logits, loss.rows, dy, OVERWRITE);
}

static Loss upload_answers(Pass *pass, const Batch *batch, const Goal *goal) {
    Loss loss = {batch->shape.sequences};
    if (goal->kind == LOSS_CROSS_ENTROPY)
        loss.labels = pass_upload(pass, batch->labels->data, loss.rows);
    else
        loss.targets = pass_upload(pass, batch->targets->data,
                                   (size_t)loss.rows * pass->layout->output.outputs);
    return loss;
}

static ActivationKind pooler_activation(Architecture architecture) {
    if (architecture == ARCHITECTURE_DISTILBERT)
        return ACTIVATION_RELU;
    return architecture == ARCHITECTURE_DEBERTA ? ACTIVATION_GELU : ACTIVATION_TANH;
}

static Activation activate(Pass *pass, const Batch *batch, ActivationKind kind, const void *x,
                           double rate) {
    int rows = batch->shape.sequences, width = pass->config->width;
    Activation activation = {rows,
                             width,
                             kind,
                             .x = x,
                             .dropout = pass_dropout(pass, rate, batch->before.sequences),
                             .y = pass_take(pass, rows, width)};
    RUN(pass, activation, &activation);
    return activation;
}

void *classifier_head(Pass *pass, const Batch *batch, const void *y, const Goal *goal) {
    const ModelConfig *config = pass->config;
    const Linear *pooler = &pass->layout->pooler;
    int rows = batch->shape.sequences;
    Activation dropped = {.y = (void *)y};
    if (pass->learning && config->dropouts.pooler > 0)
        dropped = activate(pass, batch, ACTIVATION_NONE, y, config->dropouts.pooler);
    void *pooled = pass_take(pass, rows, config->width);
    linear_forward(pass, pooler, dropped.y, rows, pooled);
    Activation activated = activate(pass, batch, pooler_activation(config->architecture), pooled,
                                    config->dropouts.head);
    void *dy = pass->learning ? pass_take(pass, rows, config->width) : NULL;
    score_rows(pass, goal, upload_answers(pass, batch, goal), activated.y, goal->logits, dy);
    if (!dy)
        return NULL;
    RUN(pass, activation_backward, &activated, &(ActivationGradients){dy, pooled});
    linear_backward(pass, pooler, dropped.y, pooled, rows, dy, OVERWRITE);
    if (dropped.x)
        RUN(pass, activation_backward, &dropped, &(ActivationGradients){dy, dy});
    return dy;
}

void *vocabulary_head(Pass *pass, const Batch *batch, const void *y, const Goal *goal) {
    size_t rows = batch->shape.target_tokens, width = pass->config->width;
    const int32_t *labels = pass_upload(pass, batch->labels->data, rows);
    void *dy = pass->learning ? pass_take(pass, rows, width) : NULL;
    size_t mark = pass->used;
    for (size_t first = 0; first < rows; first += VOCABULARY_ROWS) {
        score_rows(pass, goal, (Loss){MIN(rows - first, VOCABULARY_ROWS), .labels = labels + first},
                   kernels_at(pass->kernels, y, first * width),
                   goal->logits ? goal->logits + first * pass->config->vocab_size : NULL,
                   dy ? kernels_at(pass->kernels, dy, first * width) : NULL);
        pass->used = mark;
    }
    return dy;
}
