/* What the three fused attention kernels share. A block owns up to 64 rows of one side of one head
 * of one sequence, 16 to a warp, and streams the other side past them a step at a time. No two
 * blocks write the same place, so nothing is atomic. Scores are in powers of two. */
#pragma once

#include "kernels/cuda/attention.cuh"
#include "kernels/cuda/tiles.cuh"

constexpr int MAX_WARPS = 4, FLASH_THREADS = MAX_WARPS * WARP;

/* Deep heads take short steps, to fit a T4's shared memory and any card's registers. */
template <int DEPTH> constexpr int STEP = DEPTH > 64 ? MAX_STEP / 2 : MAX_STEP;

/* The blocks that must fit on a processor. Left to itself, ptxas spills registers to fit more. */
template <class T, int DEPTH> constexpr int RESIDENT_BLOCKS = DEPTH * sizeof(T) > 128 ? 2 : 3;

template <class T> constexpr bool RUNS_ON_TARGET = AMPERE_OR_LATER || sizeof(T) == sizeof(float);

enum Owner { QUERIES, KEYS };

struct Span {
    int first, count;
};

/* Where a block is. blockIdx.x is the sequence, z the rows within it, and y the head of the run. */
struct Tile {
    const Pass &pass;
    Span queries, keys;
    int head, first, warp_first;

    INLINE explicit Tile(const Pass &of)
        : pass(of), queries(span(of.queries)), keys(span(of.keys)),
          head(of.first_head + blockIdx.y), first(blockIdx.z * row_count()),
          warp_first(first + threadIdx.x / WARP * WARP_ROWS) {}

    static INLINE Span span(const Side &side) {
        int start = side.offsets[blockIdx.x];
        return {start, side.offsets[blockIdx.x + 1] - start};
    }
    static INLINE int row_count() {
        return blockDim.x / WARP * WARP_ROWS;
    }

    /* The position of the first query. */
    INLINE int shift() const {
        return pass.op.causal ? keys.count - queries.count : 0;
    }
    /* For a block that owns queries. */
    INLINE int visible_keys() const {
        return pass.op.causal ? min(keys.count, first + row_count() + shift()) : keys.count;
    }
    INLINE uint32_t dropout_key(int query) const {
        return dropout_row_key(pass.op.dropout, queries.first + query, head);
    }
    INLINE size_t log_sum_index(int query) const {
        return static_cast<size_t>(queries.first + query) * pass.op.heads + head;
    }

    template <class T> INLINE Rows<T> rows(const void *matrix, Span of, int stride) const {
        T *start = static_cast<T *>(const_cast<void *>(matrix)) + head * pass.op.head_size;
        return {start + static_cast<size_t>(of.first) * stride, of.count, pass.op.head_size, stride,
                nullptr};
    }
    template <class T> INLINE Rows<T> like_q(const void *matrix) const {
        return rows<T>(matrix, queries, pass.op.q_stride);
    }
    template <class T> INLINE Rows<T> like_y(const void *matrix) const {
        return rows<T>(matrix, queries, pass.op.heads * pass.op.head_size);
    }
    template <class T> INLINE Rows<T> like_k(const void *matrix) const {
        return rows<T>(matrix, keys, pass.op.kv_stride);
    }
    template <class T> INLINE Rows<T> like_cached_k(const void *matrix) const {
        const int32_t *lookup = pass.op.key_rows;
        Rows<T> cached = rows<T>(matrix, {lookup ? 0 : keys.first, keys.count}, pass.op.kv_stride);
        cached.lookup = lookup ? lookup + keys.first : nullptr;
        return cached;
    }
};

/* This head's and sequence's part of an array in scratch. */
template <class T> INLINE T *in_scratch(void *array, const Side &side, Span span, int pitch) {
    return static_cast<T *>(array) +
           (static_cast<size_t>(blockIdx.y) * side.count + span.first) * pitch;
}

/* Shared memory: two steps' worth of the other side, one filling while the other is read, and
 * then the block's own rows. */
template <class T, int DEPTH> struct Tiles {
    static constexpr int ROW = PITCH<T, DEPTH>;

    struct Step {
        T first[STEP<DEPTH> * ROW], second[STEP<DEPTH> * ROW];
        QueryFacts facts[STEP<DEPTH>];
    };

    static INLINE Step &step(int index) {
        return shared_memory<Step>()[index % 2];
    }
    static INLINE T *own(int which) {
        return reinterpret_cast<T *>(shared_memory<Step>() + 2) + which * Tile::row_count() * ROW;
    }
    static INLINE T *warp_own(int which) {
        return own(which) + threadIdx.x / WARP * WARP_ROWS * ROW;
    }
    static INLINE void fetch_own(int which, const Tile &tile, Rows<T> rows) {
        fetch_rows<DEPTH>(own(which), rows, tile.first, Tile::row_count());
    }

    /* As many warps as the longest sequence fills and shared memory holds. */
    static Grid grid(const Device &device, const Pass &pass, const Side &owner, int own_tiles) {
        size_t fixed_bytes = 2 * sizeof(Step), warp_bytes = own_tiles * WARP_ROWS * ROW * sizeof(T);
        int warps = min(min(MAX_WARPS, divide_up(owner.longest, WARP_ROWS)),
                        static_cast<int>((device.max_shared_bytes - fixed_bytes) / warp_bytes));
        return {dim3(pass.op.sequences, pass.heads, divide_up(owner.longest, warps * WARP_ROWS)),
                dim3(warps * WARP), fixed_bytes + warps * warp_bytes};
    }

    /* Calls fetch(step, start) and, once that has arrived, use(step, start), for each step that
     * holds a row from `begin` up to `end`. Copies that were started earlier arrive too. */
    template <class Fetch, class Use>
    static INLINE void sweep(int begin, int end, Fetch fetch, Use use) {
        int first_index = begin / STEP<DEPTH>;
#pragma unroll 1
        for (int index = first_index; (index - 1) * STEP<DEPTH> < end; index++) {
            if (index > first_index) {
                wait_for_copies();
                __syncthreads();
            }
            if (index * STEP<DEPTH> < end)
                fetch(step(index), index * STEP<DEPTH>);
            __syncwarp(); /* lanes part ways while they fetch, and tensor cores need them all */
            if (index > first_index)
                use(step(index - 1), (index - 1) * STEP<DEPTH>);
        }
    }

    /* The steps hold keys first and values second. Warps past the last query only help to fetch. */
    template <class Use> static INLINE void sweep_keys(const Tile &tile, Use use) {
        auto fetch = [&](Step &to, int start) {
            fetch_rows<DEPTH>(to.first, tile.like_cached_k<T>(tile.pass.op.k), start, STEP<DEPTH>);
            fetch_rows<DEPTH>(to.second, tile.like_cached_k<T>(tile.pass.op.v), start, STEP<DEPTH>);
        };
        sweep(0, tile.visible_keys(), fetch, [&](const Step &from, int start) {
            if (tile.warp_first < tile.queries.count)
                use(from, start);
        });
    }
};

/* Calls visit(score, query, key) on a warp's scores against the step that begins at `start`. */
template <Owner OWNER, int WIDTH, class Visit>
INLINE void each_score(Fragment<WIDTH> &scores, const Tile &tile, int start, Visit visit) {
    scores.each([&](float &score, int half, int column) {
        int own = tile.warp_first + lane_row(half), other = start + column;
        visit(score, OWNER == QUERIES ? own : other, OWNER == QUERIES ? other : own);
    });
}

template <class T, Owner OWNER, int WIDTH>
INLINE void add_position_scores(Fragment<WIDTH> &scores, const Tile &tile, int start) {
    const Pass &pass = tile.pass;
    int pitch = pass.bucket_pitch;
    const T *by_query =
        in_scratch<T>(pass.queries.position_scores, pass.queries, tile.queries, pitch);
    const T *by_key = in_scratch<T>(pass.keys.position_scores, pass.keys, tile.keys, pitch);
    each_score<OWNER>(scores, tile, start, [&](float &score, int query, int key) {
        int bucket = bucket_of(pass.op.relative, key - query);
        score += widen(by_query[min(query, tile.queries.count - 1) * pitch + bucket]) +
                 widen(by_key[min(key, tile.keys.count - 1) * pitch + bucket]);
    });
}

template <Owner OWNER, int WIDTH>
INLINE void add_bias(Fragment<WIDTH> &scores, const Tile &tile, int start) {
    const Attention &op = tile.pass.op;
    each_score<OWNER>(scores, tile, start, [&](float &score, int query, int key) {
        int bucket = bucket_of(op.relative, key - query - tile.shift());
        score += LOG2_E * op.relative.bias[bucket * op.heads + tile.head];
    });
}

template <Owner OWNER, int WIDTH>
INLINE void hide_unseen(Fragment<WIDTH> &scores, const Tile &tile, int start) {
    bool causal = tile.pass.op.causal;
    int others = OWNER == QUERIES ? tile.keys.count : tile.queries.count;
    int farthest_ahead = causal ? tile.shift() : INT32_MAX;
    if (causal || start + WIDTH > others)
        each_score<OWNER>(scores, tile, start, [&](float &score, int query, int key) {
            bool exists = (OWNER == QUERIES ? key : query) < others;
            score = exists & (key - query <= farthest_ahead) ? score : -INFINITY;
        });
}

/* A warp's own rows against a step's, with every term. Rows past the end get finite scores, which
 * nothing uses. */
template <Owner OWNER, int DEPTH, class T>
INLINE Fragment<STEP<DEPTH>> score_step(const Tile &tile, const T *own, const T *others,
                                        int start) {
    const Attention &op = tile.pass.op;
    Fragment<STEP<DEPTH>> scores = dot_rows<STEP<DEPTH>, DEPTH>(own, others);
    if (op.relative.position_keys)
        add_position_scores<T, OWNER>(scores, tile, start);
    scores.each([&](float &score, int, int) { score *= op.scale * LOG2_E; });
    if (op.relative.bias)
        add_bias<OWNER>(scores, tile, start);
    hide_unseen<OWNER>(scores, tile, start);
    return scores;
}

/* Calls Launcher<T, DEPTH>::run for the device's precision and the least depth that holds a head.
 */
template <template <class, int> class Launcher>
void run_for_shape(Device &device, const Pass &pass) {
    constexpr void (*RUNS[2][3])(Device &, const Pass &) = {
        {Launcher<float, 32>::run, Launcher<float, 64>::run, Launcher<float, 128>::run},
        {Launcher<Bf16, 32>::run, Launcher<Bf16, 64>::run, Launcher<Bf16, 128>::run},
    };
    static_assert(ATTENTION_MAX_HEAD_SIZE == 128);
    int size = pass.op.head_size;
    RUNS[device.precision == PRECISION_BF16][(size > 32) + (size > 64)](device, pass);
}
