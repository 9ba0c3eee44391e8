/* What a model's config.json says, checked and brought to one form for every architecture. */
#pragma once

#include "common/json.h"

/* True in the config.json of a model that has no weights yet. */
#define SCRATCH_KEY "fthpo_from_scratch"

typedef enum {
    ARCHITECTURE_BERT,
    ARCHITECTURE_DISTILBERT,
    ARCHITECTURE_ROBERTA,
    ARCHITECTURE_XLM_ROBERTA,
    ARCHITECTURE_DEBERTA,
    ARCHITECTURE_T5,
} Architecture;

typedef enum { NONLINEARITY_GELU, NONLINEARITY_GELU_TANH, NONLINEARITY_RELU } Nonlinearity;

typedef struct {
    double embedding, attention;
    double attention_output; /* DistilBERT has none here */
    double hidden;
    double head;   /* before the classifier */
    double pooler; /* before DeBERTa's and RoBERTa's first head layer */
    double inner;  /* inside T5's feed-forward block */
} Dropouts;

typedef struct {
    Architecture architecture;
    const char *name;     /* for people: "BERT", "XLM-RoBERTa" */
    bool encoder_decoder; /* does text to text, and nothing else; an encoder does the rest */
    int max_length;       /* the most tokens in an input, special ones included; 0 for no limit */
    int vocab_size;       /* every token id must be below this */
    int type_count;       /* every type id must be below this; with 0 or 1 they are ignored */
    int layers, decoder_layers;
    int width, heads, head_width, inner_width;

    int positions;                           /* rows of the position table; 0 without one */
    int first_position;                      /* RoBERTa counts from after its padding id */
    int relative_buckets, relative_distance; /* T5 and DeBERTa */
    Nonlinearity nonlinearity;
    bool gated;        /* Flan-T5's feed-forward block */
    bool tied_output;  /* T5 predicts with its embedding table */
    bool scale_output; /* and then scales the decoder's output by 1/sqrt(width) */
    int pad_id, eos_id, decoder_start_id;
    double norm_epsilon, initializer_range;
    Dropouts dropouts;
    bool from_scratch; /* there are no weights to load */
} ModelConfig;

/* Errors are ERROR_INPUT in the field "model". An architecture or an option that the trainer lacks
 * is refused with a pointer to `command` trials. */
bool model_config_parse(const Json *json, ModelConfig *config, Error *error);
/* Both read FOLDER/config.json. */
Json *model_config_read_json(const char *folder, Error *error);
bool model_config_read(const char *folder, ModelConfig *config, Error *error);

/* Sets the rate of every dropout that the architecture has by default. */
void model_config_set_dropout(ModelConfig *config, double rate);

/* The config.json of `model: scratch`, a small BERT; the caller owns it. A folder with this file,
 * a tokenizer's files and no weights trains from random ones. */
Json *model_config_scratch(int vocab_size);
