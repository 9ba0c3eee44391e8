#include "trial-runner/finetune/models/beams.h"

#include <math.h>

Beams *beams_new(const Decoding *decoding, int input_count, int32_t start_token,
                 int32_t end_token) {
    Beams *beams = g_new(Beams, 1);
    *beams = (Beams){*decoding,
                     end_token,
                     g_array_new(FALSE, FALSE, sizeof(Node)),
                     .length = 1,
                     .input_count = input_count,
                     .inputs = g_new(InputSearch, input_count)};
    for (int i = 0; i < input_count; i++) {
        Node root = {start_token, -1, 0};
        g_array_append_val(beams->nodes, root);
        beams->inputs[i] = (InputSearch){1, g_array_new(FALSE, FALSE, sizeof(Node))};
    }
    return beams;
}

void beams_free(Beams *beams) {
    for (int i = 0; i < beams->input_count; i++)
        g_array_unref(beams->inputs[i].finished);
    g_array_unref(beams->nodes);
    g_free(beams->inputs);
    g_free(beams);
}

static int higher_first(const void *a, const void *b) {
    float first = ((const Node *)a)->score, second = ((const Node *)b)->score;
    return (first < second) - (first > second);
}

static void keep_best(GArray *nodes, int count) {
    g_array_sort(nodes, higher_first);
    g_array_set_size(nodes, MIN(nodes->len, (guint)count));
}

/* `length` counts the start token, so it is also the tokens that a continuation has generated. */
static float by_length(const Beams *beams, float score) {
    return score / (float)pow(beams->length, beams->decoding.length_penalty);
}

static bool can_improve(const Beams *beams, const InputSearch *input, float best_live_score) {
    int width = beams->decoding.beams;
    if ((int)input->finished->len < width)
        return true;
    return width > 1 && by_length(beams, best_live_score) >
                            g_array_index(input->finished, Node, width - 1).score;
}

static void choose(Beams *beams, InputSearch *input, const GArray *candidates) {
    int width = beams->decoding.beams, first = (int)beams->nodes->len;
    bool at_limit = beams->length + 1 >= beams->decoding.max_length;
    for (int rank = 0; rank < (int)candidates->len; rank++) {
        Node node = g_array_index(candidates, Node, rank);
        bool ends = at_limit || node.token == beams->end_token;
        if (!ends && (int)beams->nodes->len - first < width)
            g_array_append_val(beams->nodes, node);
        node.score = by_length(beams, node.score);
        if (ends && rank < width)
            g_array_append_val(input->finished, node);
    }
    keep_best(input->finished, width);
    if ((int)beams->nodes->len > first &&
        !can_improve(beams, input, beams_node(beams, first)->score))
        g_array_set_size(beams->nodes, first);
    input->live = (int)beams->nodes->len - first;
}

void beams_advance(Beams *beams, const int32_t *tokens, const float *scores, int k) {
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Node));
    int parent = beams->first_live;
    beams->first_live = (int)beams->nodes->len;
    for (InputSearch *input = beams->inputs; input < beams->inputs + beams->input_count; input++) {
        g_array_set_size(candidates, 0);
        for (int beam = 0; beam < input->live; beam++, parent++)
            for (int i = 0; i < k; i++) {
                Node node = {*tokens++, parent, beams_node(beams, parent)->score + *scores++};
                g_array_append_val(candidates, node);
            }
        keep_best(candidates, 2 * beams->decoding.beams);
        choose(beams, input, candidates);
    }
    beams->length++;
}

GArray *beams_result(const Beams *beams, int input) {
    GArray *tokens = g_array_new(FALSE, FALSE, sizeof(int32_t));
    for (const Node *node = &g_array_index(beams->inputs[input].finished, Node, 0);
         node->parent >= 0; node = beams_node(beams, node->parent))
        g_array_prepend_val(tokens, node->token);
    return tokens;
}
