#include <math.h>

#include "trial-runner/finetune/models/stack.h"

void stack_run_clear(StackRun *run) {
    g_clear_pointer(&run->traces, g_free);
}

static Dropout row_dropout(Pass *pass, const StackRun *run, double rate) {
    return pass_dropout(pass, rate, run->self.queries.first_row);
}

static void add_lookup(const Pass *pass, Embed *embed, const Table *table, const int32_t *ids) {
    if (table->weight == ABSENT)
        return;
    embed->tables[embed->table_count] = pass_values(pass, table->weight);
    embed->ids[embed->table_count++] = ids;
}

void stack_enter(Pass *pass, StackRun *run, const int32_t *words, const int32_t *positions,
                 const int32_t *types) {
    int rows = run->self.queries.rows, width = pass->config->width;
    Embed embed = {rows, width, .y = pass_take(pass, rows, width)};
    add_lookup(pass, &embed, &pass->layout->words, words);
    add_lookup(pass, &embed, &pass->layout->positions, positions);
    add_lookup(pass, &embed, &pass->layout->types, types);
    RUN(pass, embed, &embed);

    bool pre_norm = is_pre_norm(pass->config);
    Norm *norm = &run->entry;
    *norm = norm_of(pass, &run->stack->entry, rows);
    norm->x = norm->sum = embed.y;
    norm->y = run->y = pass_take(pass, rows, width);
    *(pre_norm ? &norm->dropout : &norm->output_dropout) =
        row_dropout(pass, run, pass->config->dropouts.embedding);
    RUN(pass, norm, norm);
    run->residual = pre_norm ? norm->sum : norm->y;
}

static float attention_scale(const ModelConfig *config) {
    if (config->architecture == ARCHITECTURE_T5)
        return 1;
    int terms = config->architecture == ARCHITECTURE_DEBERTA ? 3 : 1;
    return 1 / sqrt(terms * config->head_width);
}

static Attention attention_of(const Pass *pass, const Attending *attending) {
    const Sequences *queries = &attending->queries, *keys = &attending->keys;
    return (Attention){queries->count,
                       pass->config->heads,
                       pass->config->head_width,
                       queries->offsets,
                       keys->offsets,
                       queries->rows,
                       keys->rows,
                       queries->longest,
                       keys->longest,
                       .key_rows = keys->row_map,
                       .scale = attention_scale(pass->config)};
}

static void project_self(Pass *pass, const StackRun *run, size_t index, Attention *attention) {
    const Sublayer *sublayer = stack_sublayer(run->stack, index);
    int rows = attention->query_count, stride = sublayer->in.outputs;
    void *all = run->caches ? run->caches[index] : pass_take(pass, rows, stride);
    void *fresh = kernels_at(pass->kernels, all, run->cached_rows * stride);
    linear_forward(pass, &sublayer->in, run->y, rows, fresh);
    attention->q = fresh;
    attention->k = kernels_at(pass->kernels, all, sublayer->out.inputs);
    attention->q_stride = attention->kv_stride = stride;
    attention->causal = run->causal;
}

void *stack_project_memory(Pass *pass, const Sublayer *sublayer, const void *memory, int rows) {
    Linear layer = key_value_layer(sublayer);
    void *projected = pass_take(pass, rows, layer.outputs);
    linear_forward(pass, &layer, memory, rows, projected);
    return projected;
}

static void project_cross(Pass *pass, const StackRun *run, size_t index, Attention *attention) {
    const Sublayer *sublayer = stack_sublayer(run->stack, index);
    Linear layer = query_layer(sublayer);
    void *queries = pass_take(pass, attention->query_count, layer.outputs);
    linear_forward(pass, &layer, run->y, attention->query_count, queries);
    attention->q = queries;
    attention->k = run->caches
                       ? run->caches[index]
                       : stack_project_memory(pass, sublayer, run->memory, attention->key_count);
    attention->q_stride = layer.outputs;
    attention->kv_stride = 2 * layer.outputs;
}

static const void *attend(Pass *pass, const StackRun *run, size_t index, Trace *trace) {
    const Sublayer *sublayer = stack_sublayer(run->stack, index);
    const Attending *attending = stack_attending(run, sublayer);
    Attention *attention = &trace->attention;
    *attention = attention_of(pass, attending);
    (sublayer->kind == SUBLAYER_SELF_ATTENTION ? project_self : project_cross)(pass, run, index,
                                                                               attention);
    attention->v = kernels_at(pass->kernels, attention->k, sublayer->out.inputs);
    if (attending->distances)
        attention->relative = position_terms_forward(pass, attending->distances, &sublayer->in,
                                                     &trace->position_terms);
    attention->dropout = row_dropout(pass, run, pass->config->dropouts.attention);
    attention->y = pass_take(pass, attention->query_count, sublayer->out.inputs);
    attention->log_sums = pass_take_saved(pass, (size_t)attention->query_count * attention->heads);
    RUN(pass, attention, attention);
    return attention->y;
}

static const void *feed_forward(Pass *pass, const StackRun *run, const Sublayer *sublayer,
                                Trace *trace) {
    static const ActivationKind kinds[] = {[NONLINEARITY_GELU] = ACTIVATION_GELU,
                                           [NONLINEARITY_GELU_TANH] = ACTIVATION_GELU_TANH,
                                           [NONLINEARITY_RELU] = ACTIVATION_RELU};
    const ModelConfig *config = pass->config;
    int rows = run->self.queries.rows;
    Linear layer = linear_without_bias(&sublayer->in);
    void *x = pass_take(pass, rows, layer.outputs);
    linear_forward(pass, &layer, run->y, rows, x);
    /* A ReLU's slope shows in its result, wherever dropout lets a gradient through. */
    bool in_place = layer.before_relu || (!config->gated && !pass_learns_at(pass, sublayer->depth));
    trace->activation = (Activation){rows,
                                     config->inner_width,
                                     kinds[config->nonlinearity],
                                     config->gated,
                                     x,
                                     pass_values(pass, sublayer->in.bias),
                                     row_dropout(pass, run, config->dropouts.inner),
                                     in_place ? x : pass_take(pass, rows, config->inner_width)};
    RUN(pass, activation, &trace->activation);
    return trace->activation.y;
}

static void choose_dropouts(Pass *pass, const StackRun *run, size_t index, Norm *norm) {
    const Dropouts *rates = &pass->config->dropouts;
    bool attends = stack_sublayer(run->stack, index)->kind != SUBLAYER_FEED_FORWARD;
    norm->dropout = row_dropout(pass, run, attends ? rates->attention_output : rates->hidden);
    if (is_pre_norm(pass->config) && index + 1 == run->stack->sublayers->len)
        norm->output_dropout = row_dropout(pass, run, rates->hidden);
}

/* With `kept` the results go to new memory; otherwise they replace the sublayer's inputs. */
static void add_and_normalise(Pass *pass, StackRun *run, size_t index, bool kept, Trace *trace) {
    const Sublayer *sublayer = stack_sublayer(run->stack, index);
    int rows = run->self.queries.rows, width = pass->config->width;
    bool pre_norm = is_pre_norm(pass->config);
    Linear layer = linear_without_bias(&sublayer->out);
    void *x = pass_take(pass, rows, width);
    linear_forward(pass, &layer, trace->inner, rows, x);

    Norm *norm = &trace->norm;
    *norm = norm_of(pass, &sublayer->norm, rows);
    norm->x = x;
    norm->bias = pass_values(pass, sublayer->out.bias);
    norm->residual = run->residual;
    norm->sum = kept ? x : pre_norm ? run->residual : NULL;
    norm->y = kept ? pass_take(pass, rows, width) : run->y;
    choose_dropouts(pass, run, index, norm);
    RUN(pass, norm, norm);
    run->y = norm->y;
    run->residual = pre_norm ? norm->sum : norm->y;
}

void stack_forward(Pass *pass, StackRun *run) {
    run->traces = g_new0(Trace, run->stack->sublayers->len);
    for (size_t i = 0; i < run->stack->sublayers->len; i++) {
        const Sublayer *sublayer = stack_sublayer(run->stack, i);
        Trace *trace = &run->traces[i];
        size_t mark = pass->used;
        bool kept = stack_needs_trace(pass, run->stack, i);
        trace->input = run->y;
        trace->inner = sublayer->kind == SUBLAYER_FEED_FORWARD
                           ? feed_forward(pass, run, sublayer, trace)
                           : attend(pass, run, i, trace);
        add_and_normalise(pass, run, i, kept, trace);
        if (!kept)
            pass->used = mark;
    }
}
