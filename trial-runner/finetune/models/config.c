#include "trial-runner/finetune/models/config.h"

#include <math.h>
#include <string.h>

#include "kernels/operations.h"

#define USE_A_SCRIPT "Search it with your own training script, as a `command` trial"

enum { MAX_SIZE = 1 << 24, MAX_LAYERS = 256 };

/* Reads keys one after another, and remembers the first fault. */
typedef struct {
    const Json *json;
    Error *error;
    bool failed;
} Reader;

static void refuse_value(Reader *reader, const char *key, const char *why) {
    if (reader->failed)
        return;
    const Json *value = json_get(reader->json, key);
    g_autofree char *text = value ? json_print(value) : g_strdup("missing");
    reader->failed = true;
    error_in_field(reader->error, "model", "%s in config.json is %.80s, %s", key, text, why);
}

static void require(Reader *reader, const char *key, bool supported) {
    if (!supported)
        refuse_value(reader, key, "which the built-in trainer doesn't support. " USE_A_SCRIPT);
}

static double read_number(Reader *reader, const char *key, double fallback, double low,
                          double high) {
    const Json *value = json_get(reader->json, key);
    if (!value || cJSON_IsNull(value))
        return fallback;
    if (cJSON_IsNumber(value) && value->valuedouble >= low && value->valuedouble <= high)
        return value->valuedouble;
    g_autofree char *why = g_strdup_printf("but must be a number from %g to %g", low, high);
    refuse_value(reader, key, why);
    return fallback;
}

static int read_whole(Reader *reader, const char *key, int fallback, int low, int high) {
    double value = read_number(reader, key, fallback, low, high);
    if (value != floor(value))
        refuse_value(reader, key, "but must be a whole number");
    return (int)value;
}

static int read_size(Reader *reader, const char *key, int fallback) {
    return read_whole(reader, key, fallback, 1, MAX_SIZE);
}

static double read_rate(Reader *reader, const char *key, double fallback) {
    return read_number(reader, key, fallback, 0, 0.99);
}

static bool text_is(const Reader *reader, const char *key, const char *fallback, const char *text) {
    return strcmp(json_string(reader->json, key, fallback), text) == 0;
}

static void require_flag(Reader *reader, const char *key, bool fallback, bool needed) {
    require(reader, key, json_bool(reader->json, key, fallback) == needed);
}

static Nonlinearity nonlinearity_named(Reader *reader, const char *key, const char *name) {
    static const struct {
        const char *name;
        Nonlinearity nonlinearity;
    } known[] = {{"gelu", NONLINEARITY_GELU},
                 {"gelu_new", NONLINEARITY_GELU_TANH},
                 {"gelu_pytorch_tanh", NONLINEARITY_GELU_TANH},
                 {"relu", NONLINEARITY_RELU}};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (strcmp(name, known[i].name) == 0)
            return known[i].nonlinearity;
    require(reader, key, false);
    return NONLINEARITY_GELU;
}

static Nonlinearity read_nonlinearity(Reader *reader, const char *key) {
    return nonlinearity_named(reader, key, json_string(reader->json, key, "gelu"));
}

static void read_heads(Reader *reader, const char *key, int fallback, ModelConfig *config) {
    config->heads = read_size(reader, key, fallback);
    config->head_width = config->width / config->heads;
    if (config->width % config->heads != 0)
        refuse_value(reader, key, "which doesn't divide the model's width");
    require(reader, key, config->head_width <= ATTENTION_MAX_HEAD_SIZE);
}

/* The keys that BERT's descendants share. */
static void read_bert_like(Reader *reader, ModelConfig *config, const ModelConfig *usual) {
    config->vocab_size = read_size(reader, "vocab_size", usual->vocab_size);
    config->width = read_size(reader, "hidden_size", usual->width);
    config->layers = read_whole(reader, "num_hidden_layers", usual->layers, 1, MAX_LAYERS);
    read_heads(reader, "num_attention_heads", usual->heads, config);
    config->inner_width = read_size(reader, "intermediate_size", 4 * usual->width);
    config->type_count = read_whole(reader, "type_vocab_size", usual->type_count, 0, MAX_SIZE);
    config->positions = config->max_length = read_size(reader, "max_position_embeddings", 512);
    config->nonlinearity = read_nonlinearity(reader, "hidden_act");
    config->norm_epsilon = read_number(reader, "layer_norm_eps", usual->norm_epsilon, 0, 1);
    config->pad_id = read_whole(reader, "pad_token_id", usual->pad_id, 0, config->vocab_size - 1);
    double hidden = read_rate(reader, "hidden_dropout_prob", 0.1);
    config->dropouts = (Dropouts){hidden, read_rate(reader, "attention_probs_dropout_prob", 0.1),
                                  hidden, hidden, read_rate(reader, "classifier_dropout", hidden)};
    require(reader, "position_embedding_type",
            text_is(reader, "position_embedding_type", "absolute", "absolute"));
    require_flag(reader, "is_decoder", false, false);
}

static const ModelConfig usual_bert = {.vocab_size = 30522,
                                       .width = 768,
                                       .layers = 12,
                                       .heads = 12,
                                       .type_count = 2,
                                       .norm_epsilon = 1e-12};

static void read_bert(Reader *reader, ModelConfig *config) {
    read_bert_like(reader, config, &usual_bert);
}

static void read_roberta(Reader *reader, ModelConfig *config) {
    ModelConfig usual = usual_bert;
    usual.vocab_size = 50265;
    usual.pad_id = 1;
    read_bert_like(reader, config, &usual);
    config->first_position = config->pad_id + 1;
    config->max_length = config->positions - config->first_position;
    config->dropouts.pooler = config->dropouts.head;
    if (config->max_length < 1)
        refuse_value(reader, "max_position_embeddings", "which leaves no room for a token");
}

static void read_distilbert(Reader *reader, ModelConfig *config) {
    config->vocab_size = read_size(reader, "vocab_size", 30522);
    config->width = read_size(reader, "dim", 768);
    config->layers = read_whole(reader, "n_layers", 6, 1, MAX_LAYERS);
    read_heads(reader, "n_heads", 12, config);
    config->inner_width = read_size(reader, "hidden_dim", 3072);
    config->positions = config->max_length = read_size(reader, "max_position_embeddings", 512);
    config->nonlinearity = read_nonlinearity(reader, "activation");
    config->norm_epsilon = 1e-12;
    config->pad_id = read_whole(reader, "pad_token_id", 0, 0, config->vocab_size - 1);
    double hidden = read_rate(reader, "dropout", 0.1);
    config->dropouts = (Dropouts){hidden, read_rate(reader, "attention_dropout", 0.1), 0, hidden,
                                  read_rate(reader, "seq_classif_dropout", 0.2)};
}

/* pos_att_type is a list, or words between bars. */
static bool has_both_relative_terms(const Json *json) {
    const Json *terms = json_get(json, "pos_att_type");
    g_autofree char *text = terms ? json_print(terms) : g_strdup("");
    return strcasestr(text, "c2p") && strcasestr(text, "p2c");
}

static void require_deberta_v3(Reader *reader, const ModelConfig *config) {
    require_flag(reader, "relative_attention", false, true);
    require_flag(reader, "share_att_key", false, true);
    require_flag(reader, "position_biased_input", true, false);
    require(reader, "pos_att_type", has_both_relative_terms(reader->json));
    require(reader, "norm_rel_ebd", text_is(reader, "norm_rel_ebd", "none", "layer_norm"));
    require(reader, "pooler_hidden_act", text_is(reader, "pooler_hidden_act", "gelu", "gelu"));
    require(reader, "conv_kernel_size", json_int(reader->json, "conv_kernel_size", 0) == 0);
    require(reader, "position_buckets",
            config->relative_buckets >= 4 &&
                config->relative_distance > 3 * (config->relative_buckets / 2));
    const char *const widths[] = {"embedding_size", "pooler_hidden_size"};
    for (size_t i = 0; i < G_N_ELEMENTS(widths); i++)
        require(reader, widths[i], read_size(reader, widths[i], config->width) == config->width);
    require(reader, "attention_head_size",
            read_size(reader, "attention_head_size", config->head_width) == config->head_width);
}

static void read_deberta(Reader *reader, ModelConfig *config) {
    const ModelConfig usual = {
        .vocab_size = 128100, .width = 1536, .layers = 24, .heads = 24, .norm_epsilon = 1e-7};
    read_bert_like(reader, config, &usual);
    int distance = read_whole(reader, "max_relative_positions", -1, -1, MAX_SIZE);
    config->relative_distance = distance < 1 ? config->positions : distance;
    config->relative_buckets = read_whole(reader, "position_buckets", -1, -1, 4096);
    config->positions = config->max_length = 0;
    config->dropouts.pooler = read_rate(reader, "pooler_dropout", 0);
    config->dropouts.head = read_rate(reader, "cls_dropout", config->dropouts.hidden);
    require_deberta_v3(reader, config);
}

static void read_t5_feed_forward(Reader *reader, ModelConfig *config) {
    const char *kind = json_string(reader->json, "feed_forward_proj", "relu");
    config->gated = g_str_has_prefix(kind, "gated-");
    const char *name = config->gated ? kind + strlen("gated-") : kind;
    if (strcmp(kind, "gated-gelu") == 0)
        name = "gelu_new";
    config->nonlinearity = nonlinearity_named(reader, "feed_forward_proj", name);
    config->inner_width = read_size(reader, "d_ff", 2048);
}

static void read_t5(Reader *reader, ModelConfig *config) {
    config->encoder_decoder = true;
    config->vocab_size = read_size(reader, "vocab_size", 32128);
    config->width = read_size(reader, "d_model", 512);
    config->layers = read_whole(reader, "num_layers", 6, 1, MAX_LAYERS);
    config->decoder_layers =
        read_whole(reader, "num_decoder_layers", config->layers, 1, MAX_LAYERS);
    config->heads = read_whole(reader, "num_heads", 8, 1, 1024);
    config->head_width = read_whole(reader, "d_kv", 64, 1, MAX_SIZE);
    require(reader, "d_kv", config->head_width <= ATTENTION_MAX_HEAD_SIZE);
    read_t5_feed_forward(reader, config);
    config->relative_buckets = read_whole(reader, "relative_attention_num_buckets", 32, 4, 4096);
    config->relative_distance = read_whole(reader, "relative_attention_max_distance", 128,
                                           config->relative_buckets / 2 + 1, MAX_SIZE);
    config->norm_epsilon = read_number(reader, "layer_norm_epsilon", 1e-6, 0, 1);
    config->tied_output = json_bool(reader->json, "tie_word_embeddings", true);
    config->scale_output = json_bool(reader->json, "scale_decoder_outputs", config->tied_output);
    int last_id = config->vocab_size - 1;
    config->pad_id = read_whole(reader, "pad_token_id", 0, 0, last_id);
    config->eos_id = read_whole(reader, "eos_token_id", 1, 0, last_id);
    config->decoder_start_id =
        read_whole(reader, "decoder_start_token_id", config->pad_id, 0, last_id);
    model_config_set_dropout(config, read_rate(reader, "dropout_rate", 0.1));
}

static const struct {
    const char *model_type, *name;
    Architecture architecture;
    void (*read)(Reader *, ModelConfig *);
} kinds[] = {
    {"bert", "BERT", ARCHITECTURE_BERT, read_bert},
    {"distilbert", "DistilBERT", ARCHITECTURE_DISTILBERT, read_distilbert},
    {"roberta", "RoBERTa", ARCHITECTURE_ROBERTA, read_roberta},
    {"xlm-roberta", "XLM-RoBERTa", ARCHITECTURE_XLM_ROBERTA, read_roberta},
    {"deberta-v2", "DeBERTa-v3", ARCHITECTURE_DEBERTA, read_deberta},
    {"t5", "T5", ARCHITECTURE_T5, read_t5},
};

bool model_config_parse(const Json *json, ModelConfig *config, Error *error) {
    Reader reader = {json, error};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (!text_is(&reader, "model_type", "", kinds[i].model_type))
            continue;
        *config = (ModelConfig){.architecture = kinds[i].architecture, .name = kinds[i].name};
        config->initializer_range = read_number(&reader, "initializer_range", 0.02, 0, 100);
        config->from_scratch = json_bool(json, SCRATCH_KEY, false);
        kinds[i].read(&reader, config);
        require(&reader, "quantization_config",
                !cJSON_IsObject(json_get(json, "quantization_config")));
        return !reader.failed;
    }
    refuse_value(&reader, "model_type",
                 "and the built-in trainer runs BERT, DistilBERT, RoBERTa, XLM-RoBERTa, "
                 "DeBERTa-v3, T5 and Flan-T5. " USE_A_SCRIPT);
    return false;
}

Json *model_config_read_json(const char *folder, Error *error) {
    g_autofree char *path = g_build_filename(folder, "config.json", NULL);
    Json *json = json_read_file(path, error);
    if (!json) {
        error->kind = ERROR_INPUT;
        g_strlcpy(error->field, "model", sizeof error->field);
    }
    return json;
}

bool model_config_read(const char *folder, ModelConfig *config, Error *error) {
    g_autoptr(Json) json = model_config_read_json(folder, error);
    return json && model_config_parse(json, config, error);
}

void model_config_set_dropout(ModelConfig *config, double rate) {
    Architecture is = config->architecture;
    bool roberta = is == ARCHITECTURE_ROBERTA || is == ARCHITECTURE_XLM_ROBERTA;
    config->dropouts = (Dropouts){.embedding = rate,
                                  .attention = rate,
                                  .attention_output = is == ARCHITECTURE_DISTILBERT ? 0 : rate,
                                  .hidden = rate,
                                  .head = rate,
                                  .pooler = roberta ? rate : 0,
                                  .inner = is == ARCHITECTURE_T5 ? rate : 0};
}

Json *model_config_scratch(int vocab_size) {
    Json *json = json_object();
    json_set_string(json, "model_type", "bert");
    json_set_number(json, "vocab_size", vocab_size);
    json_set_number(json, "hidden_size", 128);
    json_set_number(json, "num_hidden_layers", 2);
    json_set_number(json, "num_attention_heads", 4);
    json_set_number(json, "intermediate_size", 512);
    json_set_number(json, "max_position_embeddings", 512);
    json_set_bool(json, SCRATCH_KEY, true);
    return json;
}
