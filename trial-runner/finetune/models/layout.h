/* A model's structure: its blocks, and where each of its tensors lies in one flat block of floats.
 *
 * Every architecture is two stacks of sublayers. The encoder reads all tokens. The top stack
 * attends to the encoder's output: it is T5's decoder, or a classifier's last layer, which only
 * the first token needs. */
#pragma once

#include "trial-runner/finetune/models/config.h"
#include "trial-runner/finetune/weights/weights.h"

/* The offset of a tensor that this architecture lacks. */
#define ABSENT SIZE_MAX

typedef enum {
    ROLE_MATRIX,        /* of one linear layer */
    ROLE_SHARED_MATRIX, /* its gradient is a sum of several products */
    ROLE_TABLE,         /* only ever looked up */
    ROLE_BIAS,
    ROLE_GAIN,
} Role;

/* A pretrained checkpoint must hold the body, and may hold the rest. */
typedef enum { PART_BODY, PART_POOLER, PART_CLASSIFIER } Part;

typedef struct {
    TensorShape shape; /* named as Transformers saves it */
    size_t offset;
    size_t first_state; /* of a table, in the block of row states */
    Role role;
    Part part;
    int depth; /* 0 for embeddings, then each layer from 1, then the head */
} Parameter;

typedef struct {
    size_t weight, bias; /* [outputs, inputs] and [outputs] */
    int inputs, outputs;
    bool shared; /* has ROLE_SHARED_MATRIX */
    float scale; /* of the product; 0 stands for 1 */
    /* On either side of a ReLU, where most values and gradients are zero. */
    bool before_relu, after_relu;
} Linear;

typedef struct {
    size_t gain, shift;
} NormWeights;

typedef struct {
    size_t weight, first_state;
} Table;

typedef enum {
    SUBLAYER_SELF_ATTENTION,
    SUBLAYER_CROSS_ATTENTION,
    SUBLAYER_FEED_FORWARD
} SublayerKind;

/* out(f(in(y))), added to the residual and normalised. In a pre-norm model `norm` therefore belongs
 * to the next sublayer. An attention's `in` is its query, key and value layers in one. */
typedef struct {
    SublayerKind kind;
    int depth;
    Linear in, out;
    NormWeights norm;
} Sublayer;

typedef struct {
    NormWeights entry; /* applied to the embeddings */
    GArray *sublayers;
    size_t relative_bias; /* T5's */
} Stack;

typedef struct {
    ModelConfig config;
    GArray *parameters;
    size_t size, state_count;
    int head_depth;
    const char *prefix;     /* of the body's names; a checkpoint may lack it */
    const char *class_name; /* in Transformers */

    Table words, positions, types;
    Table relative_positions; /* DeBERTa's, with their norm */
    NormWeights relative_norm;
    Stack encoder, top;
    Linear pooler, output;
} Layout;

/* `outputs` is the classifier's width, and is ignored for an encoder-decoder. */
Layout *layout_new(const ModelConfig *config, int outputs);
void layout_free(Layout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Layout, layout_free)

static inline const Parameter *layout_parameter(const Layout *layout, size_t index) {
    return &g_array_index(layout->parameters, Parameter, index);
}

/* The layer that gives `count` of a layer's outputs, from `first`. */
Linear linear_slice(const Linear *linear, int first, int count);
