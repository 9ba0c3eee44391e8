#include "kernels/cuda/entries.cuh"
#include "kernels/cuda/logits.cuh"

namespace {

struct Candidate {
    float score;
    int id;

    INLINE bool beats(Candidate other) const {
        return score > other.score || (score == other.score && id < other.id);
    }
};

INLINE Candidate shuffle_xor(Candidate candidate, int flip) {
    return {::shuffle_xor(candidate.score, flip), ::shuffle_xor(candidate.id, flip)};
}

struct Better {
    INLINE Candidate operator()(Candidate a, Candidate b) const {
        return a.beats(b) ? a : b;
    }
};

/* Of the places that hold an id, the first one applies its penalty. */
INLINE void penalise(const TopK &op, float *scores) {
    const int32_t *history = op.history + static_cast<size_t>(blockIdx.x) * op.history_length;
    __syncthreads();
    each_own_column(op.history_length, [&](int place) {
        int id = history[place], first = 0;
        while (history[first] != id)
            first++;
        if (first == place)
            scores[id] = scores[id] < 0 ? scores[id] * op.penalty : scores[id] / op.penalty;
    });
    __syncthreads();
}

INLINE Candidate own_best_after(Candidate taken, const float *scores, int width) {
    Candidate best = {-INFINITY, INT32_MAX};
    each_own_column(width, [&](int id) {
        Candidate candidate = {fmaxf(scores[id], -INFINITY), id};
        if (taken.beats(candidate) && candidate.beats(best))
            best = candidate;
    });
    return best;
}

/* Each thread offers the best of its own columns, and only a winner looks through them again. */
__global__ void __launch_bounds__(1024) choose(TopK op) {
    float *scores = op.logits + static_cast<size_t>(blockIdx.x) * op.width;
    if (op.log_softmax) {
        LogSoftmax log_softmax = log_softmax_of(scores, op.width);
        each_own_column(op.width, [&](int id) { scores[id] = log_softmax(scores[id]); });
    }
    if (op.history)
        penalise(op, scores);
    Candidate own = own_best_after({INFINITY, -1}, scores, op.width);
    for (int rank = 0; rank < op.k; rank++) {
        if (reduce_across(own, Better{}).id != own.id)
            continue;
        op.scores[static_cast<size_t>(blockIdx.x) * op.k + rank] = own.score;
        op.ids[static_cast<size_t>(blockIdx.x) * op.k + rank] = own.id;
        if (rank + 1 < op.k)
            own = own_best_after(own, scores, op.width);
    }
}

} // namespace

void cuda_top_k(Kernels *kernels, const TopK *op) {
    launch(device_of(kernels), choose, block_per_row(op->rows, op->width), *op);
}
