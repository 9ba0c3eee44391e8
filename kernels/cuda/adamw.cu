/* One launch covers every segment. A warp takes one run: a table's row, or a slice of any other
 * segment. */
#include <vector>

#include "kernels/cuda/entries.cuh"
#include "kernels/cuda/logits.cuh"

namespace {

constexpr int SLICE = 1024, RUNS_PER_BLOCK = 8, QUAD = 4;
using Quad = Floats<QUAD>;

struct Entry {
    Segment segment;
    int first_block, run_width;
};

struct Plan {
    const Entry *entries;
    int entry_count, blocks;
    float *block_squares;
};

struct Run {
    Segment segment;
    size_t offset;
    int count;
    uint8_t *state; /* NULL outside a table, and past a segment's end */
};

struct Coefficients {
    float rate, corrected_rate, inverse_root_correction, epsilon;
    float beta1, beta2, rest1, rest2;
};

INLINE Run own_run(const Plan &plan) {
    int low = 0, high = plan.entry_count;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        (plan.entries[middle].first_block <= static_cast<int>(blockIdx.x) ? low : high) = middle;
    }
    Entry entry = plan.entries[low];
    size_t index =
        static_cast<size_t>(blockIdx.x - entry.first_block) * RUNS_PER_BLOCK + threadIdx.x / WARP;
    size_t start = index * entry.run_width;
    if (start >= entry.segment.count)
        return {};
    size_t left = entry.segment.count - start;
    return {entry.segment, entry.segment.offset + start,
            left < static_cast<size_t>(entry.run_width) ? static_cast<int>(left) : entry.run_width,
            entry.segment.row_states ? entry.segment.row_states + index : nullptr};
}

INLINE int state_of(const Run &run) {
    return run.state ? *run.state : static_cast<int>(ROW_HAS_GRADIENT);
}

template <class Visit> INLINE void each_own_quad(const Run &run, Visit visit) {
    for (int i = threadIdx.x % WARP * QUAD; i < run.count; i += WARP * QUAD)
        visit(run.offset + i, run.count - i);
}

__global__ void sum_squares(const float *gradients, Plan plan) {
    Run run = own_run(plan);
    Quad squares = {};
    if (state_of(run) == ROW_HAS_GRADIENT)
        each_own_quad(run, [&](size_t at, int available) {
            Quad gradient = read<QUAD>(gradients + at, available);
            squares = squares + gradient * gradient;
        });
    float sum = reduce_across(squares.sum());
    if (threadIdx.x == 0)
        plan.block_squares[blockIdx.x] = sum;
}

__global__ void __launch_bounds__(1024) take_root(Plan plan, float *norm) {
    double sum = 0;
    each_own_column(plan.blocks, [&](int block) { sum += plan.block_squares[block]; });
    sum = reduce_across(sum);
    if (threadIdx.x == 0)
        *norm = static_cast<float>(sqrt(sum));
}

/* A norm that is NaN spoils every parameter, as it does in PyTorch. */
INLINE float clipping(const AdamW &op) {
    float ratio = op.max_norm > 0 ? op.max_norm / (*op.gradient_norm + 1e-6f) : 1;
    return ratio >= 1 ? 1 : ratio;
}

INLINE float kept_share(const Run &run, const Coefficients &c) {
    return 1 - c.rate * run.segment.rate_scale * run.segment.weight_decay;
}

INLINE void decay_run(const AdamW &op, const Run &run, float kept) {
    each_own_quad(run, [&](size_t at, int available) {
        Quad parameters = read<QUAD>(op.parameters + at, available);
        write(op.parameters + at, available, parameters * Quad{{kept, kept, kept, kept}});
    });
}

INLINE void step_run(const AdamW &op, const Run &run, const Coefficients &c, bool has_gradient) {
    float clip = clipping(op), kept = kept_share(run, c);
    float rate = c.corrected_rate * run.segment.rate_scale;
    each_own_quad(run, [&](size_t at, int available) {
        Quad g = has_gradient ? read<QUAD>(op.gradients + at, available) : Quad{};
        Quad m = read<QUAD>(op.first_moments + at, available);
        Quad v = read<QUAD>(op.second_moments + at, available);
        Quad p = read<QUAD>(op.parameters + at, available);
        unrolled<QUAD>([&](int i) {
            g[i] *= clip;
            m[i] = c.beta1 * m[i] + c.rest1 * g[i];
            v[i] = c.beta2 * v[i] + c.rest2 * g[i] * g[i];
            p[i] =
                p[i] * kept - rate * m[i] / (sqrtf(v[i]) * c.inverse_root_correction + c.epsilon);
        });
        write(op.first_moments + at, available, m);
        write(op.second_moments + at, available, v);
        write(op.parameters + at, available, p);
        if (op.working && !run.state)
            write(static_cast<Bf16 *>(op.working) + at, available, p);
        if (has_gradient && !run.segment.keep_gradient)
            write(op.gradients + at, available, Quad{});
    });
}

__global__ void step(AdamW op, Plan plan, Coefficients coefficients) {
    Run run = own_run(plan);
    int state = state_of(run);
    __syncwarp();
    if (state != ROW_UNTOUCHED)
        step_run(op, run, coefficients, state == ROW_HAS_GRADIENT);
    else if (kept_share(run, coefficients) != 1)
        decay_run(op, run, kept_share(run, coefficients));
    if (run.state && state == ROW_HAS_GRADIENT && threadIdx.x % WARP == 0)
        *run.state = ROW_HAS_MOMENTS;
}

Plan make_plan(Device &device, const AdamW &op) {
    std::vector<Entry> entries;
    int blocks = 0;
    for (const Segment *segment = op.segments; segment < op.segments + op.segment_count;
         segment++) {
        int run_width = segment->row_states ? segment->row_width : SLICE;
        entries.push_back({*segment, blocks, run_width});
        blocks += static_cast<int>(divide_up<size_t>(segment->count, run_width * RUNS_PER_BLOCK));
    }
    size_t bytes = entries.size() * sizeof(Entry);
    auto *memory = static_cast<Entry *>(device_scratch(device, bytes + blocks * sizeof(float)));
    if (!memory)
        return {};
    cuda_upload(&device, memory, entries.data(), bytes);
    return {memory, op.segment_count, blocks, reinterpret_cast<float *>(memory + entries.size())};
}

Grid grid_for(const Plan &plan) {
    return {dim3(plan.blocks), dim3(RUNS_PER_BLOCK * WARP), ACROSS_SHARED_BYTES};
}

Coefficients coefficients_for(const AdamW &op) {
    return {op.rate,
            static_cast<float>(op.rate / (1 - pow(op.beta1, op.step))),
            static_cast<float>(1 / sqrt(1 - pow(op.beta2, op.step))),
            op.epsilon,
            static_cast<float>(op.beta1),
            static_cast<float>(op.beta2),
            static_cast<float>(1 - op.beta1),
            static_cast<float>(1 - op.beta2)};
}

} // namespace

void cuda_gradient_norm(Kernels *kernels, const AdamW *op) {
    Device &device = device_of(kernels);
    Plan plan = make_plan(device, *op);
    if (plan.blocks > 0)
        launch(device, sum_squares, grid_for(plan), op->gradients, plan);
    launch(device, take_root, block_per_row(1, max(1, plan.blocks)), plan, op->gradient_norm);
}

void cuda_adamw(Kernels *kernels, const AdamW *op) {
    Device &device = device_of(kernels);
    Plan plan = make_plan(device, *op);
    AdamW on_device = *op;
    on_device.segments = nullptr;
    if (plan.blocks > 0)
        launch(device, step, grid_for(plan), on_device, plan, coefficients_for(*op));
}
