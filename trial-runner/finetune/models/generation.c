#include "trial-runner/finetune/models/generation.h"

#include "trial-runner/finetune/models/device.h"

/* A step's tables, on the host. */
typedef struct {
    GArray *offsets, *row_map; /* row_map is empty for queries */
    int longest;
} Grouping;

typedef struct {
    int rows, length;
    size_t cached_rows;
    Grouping own_queries, own_keys;     /* each beam attends to its own history */
    Grouping input_queries, input_keys; /* an input's beams attend to that input */
    GArray *tokens, *histories;
} Step;

typedef struct {
    Pass pass;
    const Decoding *decoding;
    int k;
    void **caches;
} Generator;

static Grouping grouping_new(void) {
    Grouping grouping = {ints_new(), ints_new()};
    ints_push(grouping.offsets, 0);
    return grouping;
}

static int grouping_rows(const Grouping *grouping) {
    return ints(grouping->offsets)[grouping->offsets->len - 1];
}

static void add_group(Grouping *grouping, int rows) {
    ints_push(grouping->offsets, grouping_rows(grouping) + rows);
    grouping->longest = MAX(grouping->longest, rows);
}

static Step step_new(int rows, int length, size_t cached_rows) {
    Step step = {rows,           length,         cached_rows, grouping_new(), grouping_new(),
                 grouping_new(), grouping_new(), ints_new(),  ints_new()};
    for (int row = 0; row < rows; row++) {
        add_group(&step.own_queries, 1);
        add_group(&step.own_keys, length);
    }
    g_array_set_size(step.own_keys.row_map, rows * length);
    g_array_set_size(step.histories, rows * length);
    return step;
}

static void step_clear(Step *step) {
    Grouping *groupings[] = {&step->own_queries, &step->own_keys, &step->input_queries,
                             &step->input_keys};
    for (size_t i = 0; i < G_N_ELEMENTS(groupings); i++) {
        g_array_unref(groupings[i]->offsets);
        g_array_unref(groupings[i]->row_map);
    }
    g_array_unref(step->tokens);
    g_array_unref(step->histories);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Step, step_clear)

static void step_add_input(Step *step, const Batch *batch, int input, int beams) {
    int first = ints(batch->offsets)[input], end = ints(batch->offsets)[input + 1];
    add_group(&step->input_queries, beams);
    add_group(&step->input_keys, end - first);
    for (int row = first; row < end; row++)
        ints_push(step->input_keys.row_map, row);
}

static Step next_step(const Beams *beams, const Batch *batch) {
    Step step = step_new(beams_live(beams), beams->length, beams->first_live);
    for (int row = 0; row < step.rows; row++) {
        int node = beams->first_live + row;
        ints_push(step.tokens, beams_node(beams, node)->token);
        for (int at = (row + 1) * step.length - 1; node >= 0;
             node = beams_node(beams, node)->parent, at--) {
            g_array_index(step.own_keys.row_map, int32_t, at) = node;
            g_array_index(step.histories, int32_t, at) = beams_node(beams, node)->token;
        }
    }
    for (int input = 0; input < beams->input_count; input++)
        if (beams->inputs[input].live > 0)
            step_add_input(&step, batch, input, beams->inputs[input].live);
    return step;
}

static Step largest_step(const Decoding *decoding, const Batch *batch) {
    Step step = step_new(batch->shape.sequences * decoding->beams, decoding->max_length - 1, 0);
    for (int input = 0; input < batch->shape.sequences; input++)
        step_add_input(&step, batch, input, decoding->beams);
    return step;
}

static Sequences upload_grouping(Pass *pass, const Grouping *grouping) {
    const GArray *offsets = grouping->offsets, *row_map = grouping->row_map;
    return (Sequences){(int)offsets->len - 1, grouping_rows(grouping), grouping->longest,
                       pass_upload(pass, offsets->data, offsets->len),
                       .row_map =
                           row_map->len ? pass_upload(pass, row_map->data, row_map->len) : NULL};
}

static float *decode(Generator *generator, const Step *step) {
    Pass *pass = &generator->pass;
    const Layout *layout = pass->layout;
    Distances distances = distances_forward(pass, &layout->top, step->length);
    g_auto(StackRun) run = {&layout->top, .causal = true, .caches = generator->caches,
                            .cached_rows = step->cached_rows};
    run.self = (Attending){upload_grouping(pass, &step->own_queries),
                           upload_grouping(pass, &step->own_keys), &distances};
    run.cross = (Attending){upload_grouping(pass, &step->input_queries),
                            upload_grouping(pass, &step->input_keys)};
    stack_enter(pass, &run, ints(step->tokens), NULL, NULL);
    stack_forward(pass, &run);
    float *logits = pass_take_bytes(pass, sizeof(float) * step->rows * layout->output.outputs);
    linear_forward_floats(pass, &layout->output, run.y, step->rows, logits);
    return logits;
}

/* Returns each row's k best tokens and then all their scores, on the device, for one download. */
static const int32_t *run_step(Generator *generator, const Step *step) {
    Pass *pass = &generator->pass;
    size_t mark = pass->used, count = (size_t)step->rows * generator->k;
    int32_t *best = pass_take_bytes(pass, 2 * count * sizeof *best);
    TopK top = {step->rows,
                pass->config->vocab_size,
                generator->k,
                decode(generator, step),
                .log_softmax = generator->decoding->beams > 1,
                .penalty = generator->decoding->repetition_penalty,
                .scores = (float *)(best + count),
                .ids = best};
    if (top.penalty != 1) {
        top.history = pass_upload(pass, step->histories->data, step->histories->len);
        top.history_length = step->length;
    }
    RUN(pass, top_k, &top);
    pass->used = mark;
    return best;
}

static void generator_clear(Generator *generator) {
    g_free(generator->caches);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Generator, generator_clear)

static Generator generator_start(Pass pass, const Batch *batch, const Decoding *decoding) {
    const Stack *decoder = &pass.layout->top;
    size_t nodes = (size_t)batch->shape.sequences * decoding->beams * (decoding->max_length - 1);
    Distances distances;
    g_auto(StackRun) encoder = {0};
    model_encode(&pass, batch, &distances, &encoder);
    void **caches = g_new0(void *, decoder->sublayers->len);
    for (size_t i = 0; i < decoder->sublayers->len; i++) {
        const Sublayer *sublayer = stack_sublayer(decoder, i);
        if (sublayer->kind == SUBLAYER_SELF_ATTENTION)
            caches[i] = pass_take(&pass, nodes, sublayer->in.outputs);
        else if (sublayer->kind == SUBLAYER_CROSS_ATTENTION)
            caches[i] = stack_project_memory(&pass, sublayer, encoder.y, batch->shape.tokens);
    }
    int k = decoding->beams > 1 ? MIN(2 * decoding->beams, pass.config->vocab_size) : 1;
    return (Generator){pass, decoding, k, caches};
}

static size_t measure(const Model *model, const Batch *batch, const Decoding *decoding) {
    g_auto(Generator) generator = generator_start(model_pass(model, NULL, true), batch, decoding);
    g_auto(Step) step = largest_step(decoding, batch);
    run_step(&generator, &step);
    return generator.pass.peak;
}

static bool advance(Generator *generator, Beams *beams, const Batch *batch, Error *error) {
    g_auto(Step) step = next_step(beams, batch);
    size_t count = (size_t)step.rows * generator->k, bytes = 2 * count * sizeof(int32_t);
    g_autofree int32_t *best = g_malloc(bytes);
    if (!device_download(generator->pass.kernels, best, run_step(generator, &step), bytes, error))
        return false;
    beams_advance(beams, best, (const float *)(best + count), generator->k);
    return true;
}

GPtrArray *model_generate(Model *model, const Batch *batch, const Decoding *decoding,
                          Error *error) {
    const ModelConfig *config = &model->layout->config;
    if (!model_reserve(model, measure(model, batch, decoding), error))
        return NULL;
    g_auto(Generator) generator = generator_start(model_pass(model, NULL, false), batch, decoding);
    g_autoptr(Beams) beams =
        beams_new(decoding, batch->shape.sequences, config->decoder_start_id, config->eos_id);
    while (beams_live(beams) > 0)
        if (!advance(&generator, beams, batch, error))
            return NULL;
    GPtrArray *results = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (int input = 0; input < beams->input_count; input++)
        g_ptr_array_add(results, beams_result(beams, input));
    return results;
}
