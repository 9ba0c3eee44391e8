#include "trial-runner/finetune/models/model.h"

#include "trial-runner/finetune/models/device.h"

Model *model_open(Kernels *kernels, const char *folder, const char *const *labels, uint64_t seed,
                  Error *error) {
    g_autoptr(Pretrained) pretrained = pretrained_open(folder, labels, error);
    g_autoptr(Model) model = g_new0(Model, 1);
    model->kernels = kernels;
    if (!pretrained || !parameters_load(&model->parameters, kernels, pretrained, seed, error))
        return NULL;
    model->head = pretrained->head;
    model->layout = g_steal_pointer(&pretrained->layout);
    return g_steal_pointer(&model);
}

void model_free(Model *model) {
    if (!model)
        return;
    model->kernels->release(model->kernels, model->workspace);
    parameters_clear(&model->parameters);
    layout_free(model->layout);
    g_free(model);
}

Pass model_pass(const Model *model, const Learning *learning, bool measuring) {
    return (Pass){model->kernels,
                  &model->parameters,
                  model->layout,
                  &model->layout->config,
                  learning,
                  .measuring = measuring,
                  .memory = model->workspace,
                  .capacity = model->workspace_bytes};
}

void model_encode(Pass *pass, const Batch *batch, Distances *distances, StackRun *run) {
    const BatchShape *shape = &batch->shape;
    Sequences tokens = {shape->sequences, shape->tokens, shape->longest,
                        pass_upload(pass, batch->offsets->data, shape->sequences + 1),
                        batch->before.tokens};
    *distances = distances_forward(pass, &pass->layout->encoder, shape->longest);
    *run = (StackRun){&pass->layout->encoder, {tokens, tokens, distances}};
    stack_enter(pass, run, ints(batch->ids), ints(batch->positions), ints(batch->types));
    stack_forward(pass, run);
}

/* A classifier's last layer: each sequence's first token attends to the whole sequence. */
static void enter_first_tokens(Pass *pass, const Batch *batch, const StackRun *encoder,
                               StackRun *top) {
    int count = batch->shape.sequences, width = pass->config->width;
    g_autofree int32_t *offsets = g_new(int32_t, count + 1);
    for (int i = 0; i <= count; i++)
        offsets[i] = i;
    Sequences firsts = {count, count, 1, pass_upload(pass, offsets, count + 1),
                        batch->before.sequences};
    top->self.queries = firsts;
    top->cross = (Attending){firsts, encoder->self.keys, encoder->self.distances};
    top->y = top->residual = pass_take(pass, count, width);
    RUN(pass, move_rows,
        &(MoveRows){count, width, encoder->y, top->y, .from_rows = encoder->self.keys.offsets});
}

static void enter_decoder(Pass *pass, const Batch *batch, const StackRun *encoder,
                          Distances *distances, StackRun *top) {
    const BatchShape *shape = &batch->shape;
    Sequences tokens = {shape->sequences, shape->target_tokens, shape->longest_target,
                        pass_upload(pass, batch->decoder_offsets->data, shape->sequences + 1),
                        batch->before.target_tokens};
    *distances = distances_forward(pass, top->stack, shape->longest_target);
    top->self = (Attending){tokens, tokens, distances};
    top->cross = (Attending){tokens, encoder->self.keys};
    top->causal = true;
    stack_enter(pass, top, ints(batch->decoder_ids), NULL, NULL);
}

/* Returns the gradient of the encoder's result. */
static void *top_backward(Pass *pass, const Batch *batch, const StackRun *top, void *dy) {
    const Sequences *tokens = &top->cross.keys;
    int width = pass->config->width;
    StackGradients gradients = {dy, .d_memory = pass_take(pass, tokens->rows, width)};
    RUN(pass, zero, gradients.d_memory,
        precision_bytes(pass->kernels->precision) * tokens->rows * width);
    stack_backward(pass, top, &gradients);
    if (pass->config->encoder_decoder)
        stack_enter_backward(pass, top, &gradients, ints(batch->decoder_ids), NULL, NULL);
    else
        RUN(pass, move_rows,
            &(MoveRows){tokens->count, width, dy, gradients.d_memory, .to_rows = tokens->offsets,
                        .accumulate = true});
    return gradients.d_memory;
}

static void encoder_backward(Pass *pass, const Batch *batch, const StackRun *encoder, void *dy) {
    StackGradients gradients = {dy};
    stack_backward(pass, encoder, &gradients);
    stack_enter_backward(pass, encoder, &gradients, ints(batch->ids), ints(batch->positions),
                         ints(batch->types));
    if (pass_learns_at(pass, 0))
        distances_backward(pass, encoder->self.distances);
}

static void run_pass(Pass *pass, const Batch *batch, const Goal *goal) {
    bool decodes = pass->config->encoder_decoder;
    Distances encoder_distances, decoder_distances;
    g_auto(StackRun) encoder = {0};
    model_encode(pass, batch, &encoder_distances, &encoder);
    g_auto(StackRun) top = {&pass->layout->top, .memory = encoder.y};
    if (decodes)
        enter_decoder(pass, batch, &encoder, &decoder_distances, &top);
    else
        enter_first_tokens(pass, batch, &encoder, &top);
    stack_forward(pass, &top);
    void *dy = (decodes ? vocabulary_head : classifier_head)(pass, batch, top.y, goal);
    if (dy)
        encoder_backward(pass, batch, &encoder, top_backward(pass, batch, &top, dy));
}

size_t model_measure(const Model *model, const BatchShape *shape, const Goal *goal,
                     const Learning *learning) {
    g_autoptr(Batch) batch = batch_new(&model->layout->config);
    batch->shape = *shape;
    Pass pass = model_pass(model, learning, true);
    run_pass(&pass, batch, goal);
    return pass.peak;
}

bool model_reserve(Model *model, size_t bytes, Error *error) {
    Kernels *kernels = model->kernels;
    if (bytes <= model->workspace_bytes)
        return true;
    kernels->release(kernels, model->workspace);
    model->workspace =
        device_allocate_with_headroom(kernels, bytes, "a batch's activations", error);
    model->workspace_bytes = model->workspace ? bytes : 0;
    return model->workspace != NULL;
}

bool model_run(Model *model, const Batch *batch, const Goal *goal, const Learning *learning,
               Error *error) {
    if (!model_reserve(model, model_measure(model, &batch->shape, goal, learning), error))
        return false;
    Pass pass = model_pass(model, learning, false);
    run_pass(&pass, batch, goal);
    return true;
}
