#include "trial-runner/finetune/models/stack.h"

/* A post-norm sublayer's input is also its residual, whose gradient is in place already. */
static Write input_write(const Pass *pass) {
    return is_pre_norm(pass->config) ? OVERWRITE : ADD;
}

static void feed_forward_backward(Pass *pass, const Sublayer *sublayer, const Trace *trace,
                                  void *d_inner, void *dy) {
    const Activation *activation = &trace->activation;
    Linear layer = linear_without_bias(&sublayer->in);
    void *dx = activation->gated ? (void *)activation->x : d_inner;
    RUN(pass, activation_backward, activation,
        &(ActivationGradients){d_inner, dx, pass_gradients(pass, sublayer->in.bias)});
    linear_backward(pass, &layer, trace->input, dx, activation->rows, dy, input_write(pass));
}

static AttentionGradients expect_gradients(Pass *pass, const StackRun *run,
                                           const Sublayer *sublayer, const Attention *attention) {
    AttentionGradients gradients = {
        .dq = pass_take(pass, attention->query_count, attention->q_stride)};
    gradients.dk = sublayer->kind == SUBLAYER_SELF_ATTENTION
                       ? kernels_at(pass->kernels, gradients.dq, sublayer->out.inputs)
                       : pass_take(pass, attention->key_count, attention->kv_stride);
    gradients.dv = kernels_at(pass->kernels, gradients.dk, sublayer->out.inputs);
    if (attention->relative.bias)
        gradients.d_bias = pass_gradients(pass, run->stack->relative_bias);
    return gradients;
}

static void projections_backward(Pass *pass, const StackRun *run, const Sublayer *sublayer,
                                 const Trace *trace, const AttentionGradients *from,
                                 const StackGradients *to) {
    bool self = sublayer->kind == SUBLAYER_SELF_ATTENTION;
    Linear first = self ? sublayer->in : query_layer(sublayer), second = key_value_layer(sublayer);
    linear_backward(pass, &first, trace->input, from->dq, trace->attention.query_count, to->dy,
                    input_write(pass));
    if (!self)
        linear_backward(pass, &second, run->memory, from->dk, trace->attention.key_count,
                        to->d_memory, ADD);
}

static void attend_backward(Pass *pass, const StackRun *run, size_t index, const void *d_inner,
                            const StackGradients *to) {
    const Sublayer *sublayer = stack_sublayer(run->stack, index);
    const Trace *trace = &run->traces[index];
    const Distances *distances = stack_attending(run, sublayer)->distances;
    AttentionGradients gradients = expect_gradients(pass, run, sublayer, &trace->attention);
    gradients.dy = d_inner;
    if (distances)
        position_terms_expect(pass, distances, &gradients);
    RUN(pass, attention_backward, &trace->attention, &gradients);
    projections_backward(pass, run, sublayer, trace, &gradients, to);
    if (distances)
        position_terms_backward(pass, distances, &sublayer->in, &trace->position_terms, &gradients);
}

/* Returns the gradient of the sublayer's `out` product. */
static void *add_and_normalise_backward(Pass *pass, const StackRun *run, size_t index,
                                        const StackGradients *gradients) {
    const Sublayer *sublayer = stack_sublayer(run->stack, index);
    const Norm *norm = &run->traces[index].norm;
    bool last = index + 1 == run->stack->sublayers->len;
    void *dx = pass_take(pass, norm->rows, norm->width);
    norm_backward(pass, &sublayer->norm, norm,
                  (NormGradients){gradients->dy, last ? NULL : gradients->d_residual,
                                  gradients->d_residual ? gradients->d_residual : gradients->dy, dx,
                                  pass_gradients(pass, sublayer->out.bias)});
    return dx;
}

static void sublayer_backward(Pass *pass, const StackRun *run, size_t index,
                              const StackGradients *gradients) {
    const Sublayer *sublayer = stack_sublayer(run->stack, index);
    const Trace *trace = &run->traces[index];
    void *dx = add_and_normalise_backward(pass, run, index, gradients);
    if (!pass_learns_at(pass, sublayer->depth))
        return;
    Linear layer = linear_without_bias(&sublayer->out);
    /* A feed-forward block's activations are dead once their product's gradient is known,
     * unless they took their input's place. */
    void *d_inner = trace->activation.y != trace->activation.x
                        ? trace->activation.y
                        : pass_take(pass, trace->norm.rows, layer.inputs);
    linear_backward(pass, &layer, trace->inner, dx, trace->norm.rows, d_inner, OVERWRITE);
    if (sublayer->kind == SUBLAYER_FEED_FORWARD)
        feed_forward_backward(pass, sublayer, trace, d_inner, gradients->dy);
    else
        attend_backward(pass, run, index, d_inner, gradients);
}

void stack_backward(Pass *pass, const StackRun *run, StackGradients *gradients) {
    if (is_pre_norm(pass->config))
        gradients->d_residual = pass_take(pass, run->self.queries.rows, pass->config->width);
    size_t mark = pass->used;
    for (size_t i = run->stack->sublayers->len; i > 0 && stack_needs_trace(pass, run->stack, i - 1);
         i--) {
        sublayer_backward(pass, run, i - 1, gradients);
        pass->used = mark;
    }
}

void stack_enter_backward(Pass *pass, const StackRun *run, const StackGradients *gradients,
                          const int32_t *words, const int32_t *positions, const int32_t *types) {
    const Layout *layout = pass->layout;
    int rows = run->entry.rows;
    int depth = is_pre_norm(pass->config) ? stack_sublayer(run->stack, 0)->depth : 0;
    if (!pass_learns_at(pass, depth))
        return;
    norm_backward(pass, &run->stack->entry, &run->entry,
                  (NormGradients){gradients->dy, gradients->d_residual, .dx = gradients->dy});
    if (!pass_learns_at(pass, 0))
        return;
    table_backward(pass, &layout->words, words, rows, gradients->dy);
    table_backward(pass, &layout->positions, positions, rows, gradients->dy);
    table_backward(pass, &layout->types, types, rows, gradients->dy);
}
