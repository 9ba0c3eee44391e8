/* Greedy and beam search over several inputs at once, with the rules of Transformers' `generate`.
 *
 * Hypotheses form a tree. Each step adds one node for every live beam, so a node's index is also
 * its row in a key-value cache, and a beam's history is its chain of parents. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int beams;      /* 1 is greedy */
    int max_length; /* counts the start token; at least 2 */
    float repetition_penalty, length_penalty;
} Decoding;

typedef struct {
    int32_t token, parent; /* the root's parent is -1 */
    float score;
} Node;

typedef struct {
    int live;         /* beams; 0 once this input is done */
    GArray *finished; /* Nodes outside the tree, best first, with scores divided by length */
} InputSearch;

typedef struct {
    Decoding decoding;
    int32_t end_token;
    GArray *nodes;
    int first_live; /* the nodes from here on are the live beams, input by input */
    int length;     /* of each live beam */
    int input_count;
    InputSearch *inputs;
} Beams;

Beams *beams_new(const Decoding *decoding, int input_count, int32_t start_token, int32_t end_token);
void beams_free(Beams *beams);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Beams, beams_free)

static inline int beams_live(const Beams *beams) {
    return (int)beams->nodes->len - beams->first_live;
}

static inline const Node *beams_node(const Beams *beams, int index) {
    return &g_array_index(beams->nodes, Node, index);
}

/* Takes each live beam's `k` best next tokens and their scores. Beam search needs twice as many as
 * it has beams. */
void beams_advance(Beams *beams, const int32_t *tokens, const float *scores, int k);
/* A finished input's best tokens, as int32_t, without the start token. */
GArray *beams_result(const Beams *beams, int input);
