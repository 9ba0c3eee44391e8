#include "trial-runner/finetune/models/relative.h"

#include <math.h>
#include <stdlib.h>

/* Both work in float, like Transformers, so that a distance on a boundary falls the same way.
 * `ahead` is the key's position less the query's. */
static int t5_bucket(const ModelConfig *config, int ahead, bool causal) {
    int count = causal ? config->relative_buckets : config->relative_buckets / 2;
    int side = !causal && ahead > 0 ? count : 0;
    int distance = causal ? MAX(-ahead, 0) : abs(ahead), exact = count / 2;
    if (distance < exact)
        return side + distance;
    float share =
        logf((float)distance / exact) / (float)log((double)config->relative_distance / exact);
    return side + MIN(exact + (int)(share * (count - exact)), count - 1);
}

static int deberta_bucket(const ModelConfig *config, int ahead) {
    int span = config->relative_buckets, exact = span / 2, distance = abs(ahead);
    if (distance > exact) {
        float farthest = (float)((config->relative_distance - 1.0) / exact);
        distance = exact + (int)ceilf(logf((float)distance / exact) / logf(farthest) * (exact - 1));
    }
    return CLAMP(span + (ahead > 0 ? -distance : distance), 0, 2 * span - 1);
}

static Distances t5_distances(Pass *pass, const Stack *stack, int reach) {
    g_autofree int32_t *buckets = g_new(int32_t, 2 * reach + 1);
    for (int ahead = -reach; ahead <= reach; ahead++)
        buckets[ahead + reach] = t5_bucket(pass->config, ahead, stack == &pass->layout->top);
    return (Distances){{pass_upload(pass, buckets, 2 * reach + 1), reach,
                        pass->config->relative_buckets, pass_values(pass, stack->relative_bias)}};
}

static int32_t *reached_rows(const Distances *distances) {
    int32_t *rows = g_new(int32_t, distances->relative.bucket_count);
    for (int i = 0; i < distances->relative.bucket_count; i++)
        rows[i] = distances->first_row + i;
    return rows;
}

static void normalise_vectors(Pass *pass, Distances *distances) {
    const Layout *layout = pass->layout;
    int count = distances->relative.bucket_count, width = pass->config->width;
    g_autofree int32_t *rows = reached_rows(distances);
    Norm *norm = &distances->norm;
    *norm = norm_of(pass, &layout->relative_norm, count);
    norm->x = norm->sum = pass_take(pass, count, width);
    norm->y = pass_take(pass, count, width);
    RUN(pass, embed,
        &(Embed){count,
                 width,
                 1,
                 {pass_values(pass, layout->relative_positions.weight)},
                 {rows},
                 norm->sum});
    RUN(pass, norm, norm);
}

static Distances deberta_distances(Pass *pass, int reach) {
    const ModelConfig *config = pass->config;
    int first = deberta_bucket(config, reach), count = deberta_bucket(config, -reach) - first + 1;
    /* cuBLAS's fast kernels need a multiple of 8; the rows added get no gradient. */
    count = MIN((count + 7) / 8 * 8, 2 * config->relative_buckets);
    first = MIN(first, 2 * config->relative_buckets - count);
    g_autofree int32_t *buckets = g_new(int32_t, 2 * reach + 1);
    for (int ahead = -reach; ahead <= reach; ahead++)
        buckets[ahead + reach] = deberta_bucket(config, ahead) - first;
    Distances distances = {{pass_upload(pass, buckets, 2 * reach + 1), reach, count}, first};
    normalise_vectors(pass, &distances);
    if (pass->learning) {
        distances.d_vectors = pass_take(pass, count, config->width);
        RUN(pass, zero, distances.d_vectors,
            (size_t)count * config->width * precision_bytes(pass->kernels->precision));
    }
    return distances;
}

Distances distances_forward(Pass *pass, const Stack *stack, int longest) {
    int reach = MAX(longest - 1, 1);
    if (stack->relative_bias != ABSENT)
        return t5_distances(pass, stack, MIN(reach, pass->config->relative_distance));
    if (pass->layout->relative_positions.weight != ABSENT)
        return deberta_distances(pass, reach);
    return (Distances){{0}};
}

void distances_backward(Pass *pass, const Distances *distances) {
    void *d_vectors = distances->d_vectors;
    if (!d_vectors)
        return;
    g_autofree int32_t *rows = reached_rows(distances);
    norm_backward(pass, &pass->layout->relative_norm, &distances->norm,
                  (NormGradients){.dy = d_vectors, .dx = d_vectors});
    table_backward(pass, &pass->layout->relative_positions, rows, distances->norm.rows, d_vectors);
}

static Linear queries_and_keys(const Linear *qkv) {
    Linear linear = linear_slice(qkv, 0, qkv->outputs / 3 * 2);
    linear.shared = true;
    return linear;
}

Relative position_terms_forward(Pass *pass, const Distances *distances, const Linear *qkv,
                                PositionTerms *terms) {
    Relative relative = distances->relative;
    int count = relative.bucket_count, width = pass->config->width;
    if (!distances->norm.y)
        return relative;
    terms->dropout = (Activation){
        count, width, .x = distances->norm.y,
        .dropout = pass_dropout(pass, pass->config->dropouts.hidden, distances->first_row),
        .y = pass_take(pass, count, width)};
    RUN(pass, activation, &terms->dropout);
    Linear linear = queries_and_keys(qkv);
    terms->projected = pass_take(pass, count, linear.outputs);
    linear_forward(pass, &linear, terms->dropout.y, count, terms->projected);
    relative.position_queries = terms->projected;
    relative.position_keys = kernels_at(pass->kernels, terms->projected, width);
    relative.position_stride = linear.outputs;
    return relative;
}

void position_terms_expect(Pass *pass, const Distances *distances, AttentionGradients *gradients) {
    size_t width = pass->config->width;
    if (!distances->norm.y)
        return;
    gradients->d_position_queries = pass_take(pass, distances->norm.rows, 2 * width);
    gradients->d_position_keys = kernels_at(pass->kernels, gradients->d_position_queries, width);
}

void position_terms_backward(Pass *pass, const Distances *distances, const Linear *qkv,
                             const PositionTerms *terms, const AttentionGradients *gradients) {
    int count = distances->norm.rows, width = pass->config->width;
    if (!distances->norm.y)
        return;
    Linear linear = queries_and_keys(qkv);
    void *dx = pass_take(pass, count, width);
    linear_backward(pass, &linear, terms->dropout.y, gradients->d_position_queries, count, dx,
                    OVERWRITE);
    RUN(pass, activation_backward, &terms->dropout, &(ActivationGradients){dx, dx});
    RUN(pass, move_rows, &(MoveRows){count, width, dx, distances->d_vectors, .accumulate = true});
}
