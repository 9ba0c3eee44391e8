/* Relative terms need scratch that grows with the batch, so heads go in runs that fit. */
#include "kernels/cuda/attention.cuh"

#include "kernels/cuda/entries.cuh"

namespace {

Pass describe(const Attention &op, const AttentionGradients &gradients) {
    Pass pass = {op, gradients};
    int width = op.heads * op.head_size;
    pass.op.q_stride = stride_or(op.q_stride, width);
    pass.op.kv_stride = stride_or(op.kv_stride, width);
    pass.op.relative.position_stride = stride_or(op.relative.position_stride, width);
    if (!op.relative.buckets)
        pass.op.relative = {};
    pass.queries = {op.query_offsets, op.query_count, op.max_queries};
    pass.keys = {op.key_offsets, op.key_count, op.max_keys};
    pass.queries.d_scores_pitch = round_up(op.max_keys, MAX_STEP);
    pass.keys.d_scores_pitch = round_up(op.max_queries, MAX_STEP);
    pass.bucket_pitch = round_up(op.relative.bucket_count, 8);
    return pass;
}

/* Places the pass's arrays from `scratch` on, or with NULL only measures them. */
size_t lay_out(Pass &pass, size_t element_bytes, char *scratch) {
    size_t used = 0;
    auto take = [&](bool wanted, size_t rows, size_t row_bytes) -> void * {
        char *start = scratch && wanted ? scratch + used : nullptr;
        used += wanted ? pass.heads * round_up<size_t>(rows * row_bytes, 256) : 0;
        return start;
    };
    bool backward = pass.gradients.dy, positions = pass.op.relative.position_keys;
    bool bias = pass.op.relative.bias && pass.gradients.d_bias;
    auto place = [&](Side &side, bool keeps_d_scores) {
        side.position_scores = take(positions, side.count, pass.bucket_pitch * element_bytes);
        side.d_scores = take(keeps_d_scores, side.count, side.d_scores_pitch * element_bytes);
    };
    place(pass.queries, backward && (positions || bias));
    place(pass.keys, backward && positions);
    pass.facts = static_cast<QueryFacts *>(take(backward, pass.queries.count, sizeof(QueryFacts)));
    pass.diagonal_sums =
        static_cast<float *>(take(bias, pass.op.sequences, pass.diagonal_count() * sizeof(float)));
    return used;
}

/* Runs of equal length, as few as the first scratch allows. cuBLAS's bits may depend on a run's
 * length, so that must not follow how far scratch has grown, which a resumed trial forgets. */
int heads_per_run(const Device &device, Pass pass) {
    pass.heads = 1;
    size_t head_bytes = lay_out(pass, precision_bytes(device.precision), nullptr);
    if (head_bytes * pass.op.heads <= device.first_scratch_bytes)
        return pass.op.heads;
    int fitting = max(1, static_cast<int>(device.first_scratch_bytes / head_bytes));
    return divide_up(pass.op.heads, divide_up(pass.op.heads, fitting));
}

void attend(Device &device, const Pass &pass) {
    if (pass.queries.position_scores)
        positions_forward(device, pass);
    if (!pass.gradients.dy)
        return flash_forward(device, pass);
    flash_backward(device, pass);
    if (pass.queries.position_scores)
        positions_backward(device, pass);
    if (pass.diagonal_sums)
        bias_backward(device, pass);
}

void attend_in_runs(Device &device, Pass pass) {
    size_t element_bytes = precision_bytes(device.precision);
    int run = heads_per_run(device, pass);
    for (; pass.first_head < pass.op.heads; pass.first_head += run) {
        pass.heads = min(run, pass.op.heads - pass.first_head);
        void *scratch = device_scratch(device, lay_out(pass, element_bytes, nullptr));
        lay_out(pass, element_bytes, static_cast<char *>(scratch));
        attend(device, pass);
    }
}

} // namespace

void cuda_attention(Kernels *kernels, const Attention *op) {
    attend_in_runs(device_of(kernels), describe(*op, {}));
}

void cuda_attention_backward(Kernels *kernels, const Attention *op,
                             const AttentionGradients *gradients) {
    attend_in_runs(device_of(kernels), describe(*op, *gradients));
}
