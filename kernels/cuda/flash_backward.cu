/* Two kernels each recompute the weights: one owns queries and gives dq, the other owns keys and
 * gives dk and dv. That costs two more products than one kernel would, and needs no atomics. */
#include "kernels/cuda/flash.cuh"

namespace {

/* The block's own tiles: q and dy, or k and v. */
enum { SCORING, MIXING, OWN_TILES };

INLINE QueryFacts *facts_of(const Tile &tile) {
    return in_scratch<QueryFacts>(tile.pass.facts, tile.pass.queries, tile.queries, 1);
}

/* Works out a query's facts with the three other lanes that hold its row, and saves them. */
template <class T> INLINE QueryFacts learn_facts(const Tile &tile, int query) {
    const Attention &op = tile.pass.op;
    int row = min(query, tile.queries.count - 1);
    const T *y = tile.like_y<T>(op.y).row(row),
            *dy = tile.like_y<T>(tile.pass.gradients.dy).row(row);
    float dot = 0;
#pragma unroll 1
    for (int i = lane() % QUAD_LANES * CHUNK; i < op.head_size; i += QUAD_LANES * CHUNK)
        dot += (read(y + i, op.head_size - i) * read(dy + i, op.head_size - i)).sum();
    QueryFacts facts = {op.log_sums[tile.log_sum_index(row)] * LOG2_E,
                        reduce_lanes<QUAD_LANES>(dot, Add{}), tile.dropout_key(row), 0};
    if (query == row && lane() % QUAD_LANES == 0)
        facts_of(tile)[query] = facts;
    return facts;
}

/* Turns scores into the weights that the values got, and those weights' gradients into the
 * scores'. facts_at(half, column) gives the query's facts. */
template <Owner OWNER, int WIDTH, class FactsAt>
INLINE void differentiate(Fragment<WIDTH> &scores, Fragment<WIDTH> &gradients, const Tile &tile,
                          int start, FactsAt facts_at) {
    Dropout dropout = tile.pass.op.dropout;
    float scale = dropout_scale(dropout);
    scores.each(
        [&](float &score, int half, int column, float &gradient) {
            QueryFacts facts = facts_at(half, column);
            int key = OWNER == QUERIES ? start + column : tile.warp_first + lane_row(half);
            float weight = fast_exp2(score - facts.log2_sum);
            score = dropout_keeps(dropout, facts.dropout_key, key) ? weight * scale : 0;
            gradient = score * gradient - weight * facts.y_dot_dy;
        },
        gradients);
}

template <class T, int WIDTH>
INLINE void keep_d_scores(const Fragment<WIDTH> &d_scores, const Tile &tile, const Side &side,
                          Span span, int start) {
    if (!side.d_scores)
        return;
    T *rows = in_scratch<T>(side.d_scores, side, span, side.d_scores_pitch) + start;
    unrolled<2>([&](int half) {
        int row = tile.warp_first + lane_row(half);
        if (row < span.count)
            d_scores.store_row(half, rows + static_cast<size_t>(row) * side.d_scores_pitch);
    });
}

template <class T, int DEPTH> INLINE void differentiate_queries(const Tile &tile) {
    using Shared = Tiles<T, DEPTH>;
    const Pass &pass = tile.pass;
    Shared::fetch_own(SCORING, tile, tile.like_q<T>(pass.op.q));
    Shared::fetch_own(MIXING, tile, tile.like_y<T>(pass.gradients.dy));
    QueryFacts facts[2];
    unrolled<2>(
        [&](int half) { facts[half] = learn_facts<T>(tile, tile.warp_first + lane_row(half)); });
    Fragment<DEPTH> dq = {};
    Shared::sweep_keys(tile, [&](const typename Shared::Step &step, int start) {
        auto weights =
            score_step<QUERIES, DEPTH>(tile, Shared::warp_own(SCORING), step.first, start);
        auto d_scores = dot_rows<STEP<DEPTH>, DEPTH>(Shared::warp_own(MIXING), step.second);
        differentiate<QUERIES>(weights, d_scores, tile, start,
                               [&](int half, int) { return facts[half]; });
        keep_d_scores<T>(d_scores, tile, pass.queries, tile.queries, start);
        add_weighted_rows(dq, d_scores, step.first);
    });
    store_rows(tile.like_q<T>(pass.gradients.dq), tile.warp_first, dq,
               {{pass.op.scale, pass.op.scale}}, Shared::warp_own(SCORING));
}

template <class T, int DEPTH>
INLINE void fetch_queries(typename Tiles<T, DEPTH>::Step &step, const Tile &tile, int start) {
    fetch_rows<DEPTH>(step.first, tile.like_q<T>(tile.pass.op.q), start, STEP<DEPTH>);
    fetch_rows<DEPTH>(step.second, tile.like_y<T>(tile.pass.gradients.dy), start, STEP<DEPTH>);
    int row = threadIdx.x;
    if (row < STEP<DEPTH>)
        copy_async(step.facts + row, facts_of(tile) + min(start + row, tile.queries.count - 1));
}

template <class T, int DEPTH> INLINE void differentiate_keys(const Tile &tile) {
    using Shared = Tiles<T, DEPTH>;
    const Pass &pass = tile.pass;
    Shared::fetch_own(SCORING, tile, tile.like_k<T>(pass.op.k));
    Shared::fetch_own(MIXING, tile, tile.like_k<T>(pass.op.v));
    Fragment<DEPTH> dk = {}, dv = {};
    auto fetch = [&](typename Shared::Step &step, int start) {
        fetch_queries<T, DEPTH>(step, tile, start);
    };
    auto use = [&](const typename Shared::Step &step, int start) {
        if (tile.warp_first >= tile.keys.count)
            return;
        auto weights = score_step<KEYS, DEPTH>(tile, Shared::warp_own(SCORING), step.first, start);
        auto d_scores = dot_rows<STEP<DEPTH>, DEPTH>(Shared::warp_own(MIXING), step.second);
        differentiate<KEYS>(weights, d_scores, tile, start,
                            [&](int, int column) { return step.facts[column]; });
        keep_d_scores<T>(d_scores, tile, pass.keys, tile.keys, start);
        add_weighted_rows(dv, weights, step.second);
        add_weighted_rows(dk, d_scores, step.first);
    };
    Shared::sweep(pass.op.causal ? max(0, tile.first - tile.shift()) : 0, tile.queries.count, fetch,
                  use);
    store_rows(tile.like_k<T>(pass.gradients.dk), tile.warp_first, dk,
               {{pass.op.scale, pass.op.scale}}, Shared::warp_own(SCORING));
    store_rows(tile.like_k<T>(pass.gradients.dv), tile.warp_first, dv, {{1, 1}},
               Shared::warp_own(MIXING));
}

template <class T, int DEPTH>
__global__ void __launch_bounds__(FLASH_THREADS, (RESIDENT_BLOCKS<T, DEPTH>))
    attention_backward_queries(Pass pass) {
    if constexpr (RUNS_ON_TARGET<T>) {
        Tile tile(pass);
        if (tile.first < tile.queries.count)
            differentiate_queries<T, DEPTH>(tile);
    }
}

template <class T, int DEPTH>
__global__ void __launch_bounds__(FLASH_THREADS, (RESIDENT_BLOCKS<T, DEPTH>))
    attention_backward_keys(Pass pass) {
    if constexpr (RUNS_ON_TARGET<T>) {
        Tile tile(pass);
        if (tile.first < tile.keys.count)
            differentiate_keys<T, DEPTH>(tile);
    }
}

template <class T, int DEPTH> struct Backward {
    static void run(Device &device, const Pass &pass) {
        using Shared = Tiles<T, DEPTH>;
        launch(device, attention_backward_queries<T, DEPTH>,
               Shared::grid(device, pass, pass.queries, OWN_TILES), pass);
        launch(device, attention_backward_keys<T, DEPTH>,
               Shared::grid(device, pass, pass.keys, OWN_TILES), pass);
    }
};

} // namespace

void flash_backward(Device &device, const Pass &pass) {
    run_for_shape<Backward>(device, pass);
}
