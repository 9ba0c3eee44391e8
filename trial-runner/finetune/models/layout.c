#include "trial-runner/finetune/models/layout.h"

#include <math.h>

enum { ALIGNMENT = 64 };

/* What Transformers calls each part of an encoder. */
typedef struct {
    const char *class_name, *prefix, *layers;
    const char *qkv[3], *attention_out, *attention_norm;
    const char *up, *down, *final_norm;
    const char *pooler, *classifier;
} EncoderNames;

#define BERT_LAYER(query, key, value)                                                              \
    "encoder.layer", {"attention.self." query, "attention.self." key, "attention.self." value},    \
        "attention.output.dense", "attention.output.LayerNorm", "intermediate.dense",              \
        "output.dense", "output.LayerNorm"

static const EncoderNames encoder_names[] = {
    [ARCHITECTURE_BERT] = {"BertForSequenceClassification", "bert.",
                           BERT_LAYER("query", "key", "value"), "bert.pooler.dense", "classifier"},
    [ARCHITECTURE_DISTILBERT] = {"DistilBertForSequenceClassification",
                                 "distilbert.",
                                 "transformer.layer",
                                 {"attention.q_lin", "attention.k_lin", "attention.v_lin"},
                                 "attention.out_lin",
                                 "sa_layer_norm",
                                 "ffn.lin1",
                                 "ffn.lin2",
                                 "output_layer_norm",
                                 "pre_classifier",
                                 "classifier"},
    [ARCHITECTURE_ROBERTA] = {"RobertaForSequenceClassification", "roberta.",
                              BERT_LAYER("query", "key", "value"), "classifier.dense",
                              "classifier.out_proj"},
    [ARCHITECTURE_XLM_ROBERTA] = {"XLMRobertaForSequenceClassification", "roberta.",
                                  BERT_LAYER("query", "key", "value"), "classifier.dense",
                                  "classifier.out_proj"},
    [ARCHITECTURE_DEBERTA] = {"DebertaV2ForSequenceClassification", "deberta.",
                              BERT_LAYER("query_proj", "key_proj", "value_proj"), "pooler.dense",
                              "classifier"},
};

/* Where the next tensors go. */
typedef struct {
    Layout *layout;
    char scope[96]; /* begins each name */
    int depth;
    Part part;
} Builder;

#define ENTER(builder, ...) g_snprintf((builder)->scope, sizeof(builder)->scope, __VA_ARGS__)

static size_t start_aligned(Builder *builder) {
    Layout *layout = builder->layout;
    return layout->size = (layout->size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* Lies right after the tensor before it. A vector has no columns. */
static void append(Builder *builder, const char *name, const char *suffix, Role role, int rows,
                   int columns) {
    Layout *layout = builder->layout;
    char *full_name = g_strconcat(builder->scope, name, suffix, NULL);
    Parameter parameter = {{full_name, columns ? 2 : 1, {rows, columns}},
                           layout->size,
                           ABSENT,
                           role,
                           builder->part,
                           builder->depth};
    if (role == ROLE_TABLE) {
        parameter.first_state = layout->state_count;
        layout->state_count += rows;
    }
    layout->size += tensor_shape_size(&parameter.shape);
    g_array_append_val(layout->parameters, parameter);
}

static size_t add(Builder *builder, const char *name, const char *suffix, Role role, int rows,
                  int columns) {
    size_t offset = start_aligned(builder);
    append(builder, name, suffix, role, rows, columns);
    return offset;
}

static bool has_biases(const Builder *builder) {
    return builder->layout->config.architecture != ARCHITECTURE_T5;
}

/* Layers with the same input, run as one product. */
static Linear add_fused(Builder *builder, const char *const *names, int count, int inputs,
                        int outputs) {
    Linear linear = {start_aligned(builder), ABSENT, inputs, count * outputs};
    for (int i = 0; i < count; i++)
        append(builder, names[i], ".weight", ROLE_MATRIX, outputs, inputs);
    if (has_biases(builder)) {
        linear.bias = start_aligned(builder);
        for (int i = 0; i < count; i++)
            append(builder, names[i], ".bias", ROLE_BIAS, outputs, 0);
    }
    return linear;
}

static Linear add_linear(Builder *builder, const char *name, int inputs, int outputs) {
    return add_fused(builder, &name, 1, inputs, outputs);
}

static NormWeights add_norm(Builder *builder, const char *name) {
    int width = builder->layout->config.width;
    NormWeights norm = {add(builder, name, ".weight", ROLE_GAIN, width, 0), ABSENT};
    if (has_biases(builder))
        norm.shift = add(builder, name, ".bias", ROLE_BIAS, width, 0);
    return norm;
}

static Table add_table(Builder *builder, const char *name, int rows) {
    if (rows == 0)
        return (Table){ABSENT, ABSENT};
    size_t first_state = builder->layout->state_count;
    int width = builder->layout->config.width;
    return (Table){add(builder, name, ".weight", ROLE_TABLE, rows, width), first_state};
}

static Sublayer *add_sublayer(Builder *builder, Stack *stack, SublayerKind kind) {
    Sublayer sublayer = {kind, builder->depth};
    g_array_append_val(stack->sublayers, sublayer);
    return &g_array_index(stack->sublayers, Sublayer, stack->sublayers->len - 1);
}

static Sublayer *add_attention(Builder *builder, Stack *stack, SublayerKind kind,
                               const char *const qkv[3], const char *out) {
    const ModelConfig *config = &builder->layout->config;
    Sublayer *sublayer = add_sublayer(builder, stack, kind);
    sublayer->in = add_fused(builder, qkv, 3, config->width, config->heads * config->head_width);
    sublayer->out = add_linear(builder, out, config->heads * config->head_width, config->width);
    return sublayer;
}

static Sublayer *add_feed_forward(Builder *builder, Stack *stack, const char *const *ups,
                                  int up_count, const char *down) {
    const ModelConfig *config = &builder->layout->config;
    Sublayer *sublayer = add_sublayer(builder, stack, SUBLAYER_FEED_FORWARD);
    sublayer->in = add_fused(builder, ups, up_count, config->width, config->inner_width);
    sublayer->out = add_linear(builder, down, config->inner_width, config->width);
    sublayer->in.before_relu = sublayer->out.after_relu =
        config->nonlinearity == NONLINEARITY_RELU && !config->gated && !has_biases(builder);
    return sublayer;
}

static void add_encoder_embeddings(Builder *builder) {
    Layout *layout = builder->layout;
    const ModelConfig *config = &layout->config;
    ENTER(builder, "%s", layout->prefix);
    layout->words = add_table(builder, "embeddings.word_embeddings", config->vocab_size);
    layout->positions = add_table(builder, "embeddings.position_embeddings", config->positions);
    layout->types = add_table(builder, "embeddings.token_type_embeddings", config->type_count);
    layout->encoder.entry = add_norm(builder, "embeddings.LayerNorm");
    if (config->architecture == ARCHITECTURE_DEBERTA) {
        layout->relative_positions =
            add_table(builder, "encoder.rel_embeddings", 2 * config->relative_buckets);
        layout->relative_norm = add_norm(builder, "encoder.LayerNorm");
    }
}

static void add_encoder_layer(Builder *builder, const EncoderNames *names, int index) {
    Layout *layout = builder->layout;
    bool last = index == layout->config.layers - 1;
    Stack *stack = last ? &layout->top : &layout->encoder;
    SublayerKind kind = last ? SUBLAYER_CROSS_ATTENTION : SUBLAYER_SELF_ATTENTION;
    ENTER(builder, "%s%s.%d.", names->prefix, names->layers, index);
    builder->depth++;
    Sublayer *sublayer = add_attention(builder, stack, kind, names->qkv, names->attention_out);
    sublayer->norm = add_norm(builder, names->attention_norm);
    sublayer = add_feed_forward(builder, stack, &names->up, 1, names->down);
    sublayer->norm = add_norm(builder, names->final_norm);
}

static void start_head(Builder *builder) {
    builder->scope[0] = '\0';
    builder->layout->head_depth = ++builder->depth;
}

static void describe_classifier(Builder *builder, int outputs) {
    Layout *layout = builder->layout;
    const EncoderNames *names = &encoder_names[layout->config.architecture];
    layout->class_name = names->class_name;
    layout->prefix = names->prefix;
    add_encoder_embeddings(builder);
    for (int i = 0; i < layout->config.layers; i++)
        add_encoder_layer(builder, names, i);
    start_head(builder);
    builder->part = PART_POOLER;
    layout->pooler = add_linear(builder, names->pooler, layout->config.width, layout->config.width);
    builder->part = PART_CLASSIFIER;
    layout->output = add_linear(builder, names->classifier, layout->config.width, outputs);
}

/* A pre-norm model's norm runs at the end of whatever comes before it. */
static void add_t5_norm(Builder *builder, Stack *stack, const char *name) {
    GArray *sublayers = stack->sublayers;
    NormWeights norm = add_norm(builder, name);
    if (sublayers->len == 0)
        stack->entry = norm;
    else
        g_array_index(sublayers, Sublayer, sublayers->len - 1).norm = norm;
}

static void add_t5_sublayer(Builder *builder, Stack *stack, SublayerKind kind) {
    static const char *const self[] = {"SelfAttention.q", "SelfAttention.k", "SelfAttention.v",
                                       "SelfAttention.o"};
    static const char *const cross[] = {"EncDecAttention.q", "EncDecAttention.k",
                                        "EncDecAttention.v", "EncDecAttention.o"};
    static const char *const plain[] = {"DenseReluDense.wi"};
    static const char *const gated[] = {"DenseReluDense.wi_0", "DenseReluDense.wi_1"};
    const ModelConfig *config = &builder->layout->config;
    const char *const *attention = kind == SUBLAYER_SELF_ATTENTION ? self : cross;
    add_t5_norm(builder, stack, "layer_norm");
    if (stack->sublayers->len == 0)
        stack->relative_bias = add(builder, "SelfAttention.relative_attention_bias", ".weight",
                                   ROLE_BIAS, config->relative_buckets, config->heads);
    if (kind == SUBLAYER_FEED_FORWARD)
        add_feed_forward(builder, stack, config->gated ? gated : plain, config->gated ? 2 : 1,
                         "DenseReluDense.wo");
    else
        add_attention(builder, stack, kind, attention, attention[3]);
}

static void add_t5_stack(Builder *builder, Stack *stack, const char *name, int layers) {
    for (int layer = 0; layer < layers; layer++) {
        builder->depth++;
        for (int kind = 0, index = 0; kind <= SUBLAYER_FEED_FORWARD; kind++) {
            if (kind == SUBLAYER_CROSS_ATTENTION && stack == &builder->layout->encoder)
                continue;
            ENTER(builder, "%s.block.%d.layer.%d.", name, layer, index++);
            add_t5_sublayer(builder, stack, kind);
        }
    }
    ENTER(builder, "%s.", name);
    add_t5_norm(builder, stack, "final_layer_norm");
}

static void describe_t5(Builder *builder) {
    Layout *layout = builder->layout;
    const ModelConfig *config = &layout->config;
    int rows = config->vocab_size, width = config->width;
    layout->class_name = "T5ForConditionalGeneration";
    layout->prefix = "";
    if (config->tied_output)
        layout->words.weight = add(builder, "shared", ".weight", ROLE_SHARED_MATRIX, rows, width);
    else
        layout->words = add_table(builder, "shared", rows);
    add_t5_stack(builder, &layout->encoder, "encoder", config->layers);
    add_t5_stack(builder, &layout->top, "decoder", config->decoder_layers);
    start_head(builder);
    layout->output = (Linear){layout->words.weight, ABSENT, width, rows, .shared = true};
    layout->output.scale = config->scale_output ? 1 / sqrt(width) : 1;
    if (!config->tied_output)
        layout->output.weight = add(builder, "lm_head", ".weight", ROLE_SHARED_MATRIX, rows, width);
}

static Stack empty_stack(void) {
    return (Stack){{ABSENT, ABSENT}, g_array_new(FALSE, FALSE, sizeof(Sublayer)), ABSENT};
}

static void clear_parameter(void *parameter) {
    g_free((char *)((Parameter *)parameter)->shape.name);
}

Layout *layout_new(const ModelConfig *config, int outputs) {
    Layout *layout = g_new0(Layout, 1);
    layout->config = *config;
    layout->parameters = g_array_new(FALSE, FALSE, sizeof(Parameter));
    g_array_set_clear_func(layout->parameters, clear_parameter);
    layout->words = layout->positions = layout->types = layout->relative_positions =
        (Table){ABSENT, ABSENT};
    layout->encoder = empty_stack();
    layout->top = empty_stack();
    Builder builder = {layout};
    if (config->encoder_decoder)
        describe_t5(&builder);
    else
        describe_classifier(&builder, outputs);
    return layout;
}

void layout_free(Layout *layout) {
    if (!layout)
        return;
    g_array_unref(layout->parameters);
    g_array_unref(layout->encoder.sublayers);
    g_array_unref(layout->top.sublayers);
    g_free(layout);
}

Linear linear_slice(const Linear *linear, int first, int count) {
    Linear slice = *linear;
    slice.weight += (size_t)first * linear->inputs;
    slice.bias = linear->bias == ABSENT ? ABSENT : linear->bias + first;
    slice.outputs = count;
    return slice;
}
