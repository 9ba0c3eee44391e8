#include "kernels/cuda/flash.cuh"

namespace {

/* The softmax of a lane's two rows so far. Its sums cover only the lane's own columns. */
struct RunningSoftmax {
    Floats<2> largest = {{-INFINITY, -INFINITY}}, sums = {};

    /* Turns scores into weights, and returns what the earlier steps' must be multiplied by. Every
     * query sees the first key, so `largest` is finite from the first step on. */
    template <int WIDTH> INLINE Floats<2> absorb(Fragment<WIDTH> &scores) {
        Floats<2> before = largest, correction;
        scores.each(
            [&](float score, int half, int) { largest[half] = fmaxf(largest[half], score); });
        unrolled<2>([&](int half) {
            largest[half] = reduce_lanes<QUAD_LANES>(largest[half], Larger{});
            correction[half] = fast_exp2(before[half] - largest[half]);
        });
        sums = sums * correction;
        scores.each([&](float &score, int half, int) {
            score = fast_exp2(score - largest[half]);
            sums[half] += score;
        });
        return correction;
    }
};

template <class T, int DEPTH>
INLINE void finish(const Tile &tile, const RunningSoftmax &softmax, const Fragment<DEPTH> &y) {
    const Attention &op = tile.pass.op;
    Floats<2> sums = reduce_lanes<QUAD_LANES>(softmax.sums, Add{}), scales;
    unrolled<2>([&](int half) {
        int query = tile.warp_first + lane_row(half);
        scales[half] = dropout_scale(op.dropout) / sums[half];
        if (op.log_sums && query < tile.queries.count && lane() % QUAD_LANES == 0)
            op.log_sums[tile.log_sum_index(query)] =
                softmax.largest[half] / LOG2_E + logf(sums[half]);
    });
    store_rows(tile.like_y<T>(op.y), tile.warp_first, y, scales, Tiles<T, DEPTH>::warp_own(0));
}

template <class T, int DEPTH> INLINE void attend(const Tile &tile) {
    using Shared = Tiles<T, DEPTH>;
    const Attention &op = tile.pass.op;
    Shared::fetch_own(0, tile, tile.like_q<T>(op.q));
    uint32_t dropout_keys[2];
    unrolled<2>(
        [&](int half) { dropout_keys[half] = tile.dropout_key(tile.warp_first + lane_row(half)); });
    RunningSoftmax softmax;
    Fragment<DEPTH> y = {};
    Shared::sweep_keys(tile, [&](const typename Shared::Step &step, int start) {
        auto weights = score_step<QUERIES, DEPTH>(tile, Shared::warp_own(0), step.first, start);
        Floats<2> correction = softmax.absorb(weights);
        y.each([&](float &value, int half, int) { value *= correction[half]; });
        if (op.dropout.threshold)
            weights.each([&](float &weight, int half, int column) {
                weight = dropout_keeps(op.dropout, dropout_keys[half], start + column) ? weight : 0;
            });
        add_weighted_rows(y, weights, step.second);
    });
    if (tile.warp_first < tile.queries.count)
        finish<T>(tile, softmax, y);
}

template <class T, int DEPTH>
__global__ void __launch_bounds__(FLASH_THREADS) attention_forward(Pass pass) {
    if constexpr (RUNS_ON_TARGET<T>) {
        Tile tile(pass);
        if (tile.first < tile.queries.count)
            attend<T, DEPTH>(tile);
    }
}

template <class T, int DEPTH> struct Forward {
    static void run(Device &device, const Pass &pass) {
        launch(device, attention_forward<T, DEPTH>,
               Tiles<T, DEPTH>::grid(device, pass, pass.queries, 1), pass);
    }
};

} // namespace

void flash_forward(Device &device, const Pass &pass) {
    run_for_shape<Forward>(device, pass);
}
