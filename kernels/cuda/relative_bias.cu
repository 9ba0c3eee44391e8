/* The gradient of T5's bias: the scores' gradients, summed by distance and then by bucket. */
#include "kernels/cuda/attention.cuh"
#include "kernels/cuda/logits.cuh"

namespace {

constexpr int QUERY_LANES = 4;

INLINE float *diagonals_of(const Pass &pass, int sequence) {
    size_t row = static_cast<size_t>(blockIdx.y) * pass.op.sequences + sequence;
    return pass.diagonal_sums + row * pass.diagonal_count();
}

template <class T> __global__ void sum_diagonals(Pass pass) {
    const Side &side = pass.queries;
    int start = side.offsets[blockIdx.x], queries = side.offsets[blockIdx.x + 1] - start;
    int keys = pass.keys.offsets[blockIdx.x + 1] - pass.keys.offsets[blockIdx.x];
    int diagonal = blockIdx.z * blockDim.x + threadIdx.x,
        distance = diagonal - pass.farthest_back();
    int offset = distance + (pass.op.causal ? keys - queries : 0);
    int end = pass.op.causal && distance > 0 ? 0 : min(queries, keys - offset);
    Floats<1> sum = {};
    for (int query = max(0, -offset) + threadIdx.y; query < end; query += blockDim.y) {
        size_t row = static_cast<size_t>(blockIdx.y) * side.count + start + query;
        sum[0] += widen(
            static_cast<const T *>(side.d_scores)[row * side.d_scores_pitch + query + offset]);
    }
    sum = sum_down(sum);
    if (threadIdx.y == 0 && diagonal < pass.diagonal_count())
        diagonals_of(pass, blockIdx.x)[diagonal] = sum[0];
}

__global__ void __launch_bounds__(1024) sum_buckets(Pass pass) {
    int bucket = blockIdx.x;
    float sum = 0;
    each_own_column(pass.diagonal_count(), [&](int diagonal) {
        if (bucket_of(pass.op.relative, diagonal - pass.farthest_back()) == bucket)
            for (int sequence = 0; sequence < pass.op.sequences; sequence++)
                sum += diagonals_of(pass, sequence)[diagonal];
    });
    sum = reduce_across(sum);
    if (threadIdx.x == 0)
        pass.gradients.d_bias[bucket * pass.op.heads + pass.first_head + blockIdx.y] += sum;
}

} // namespace

void bias_backward(Device &device, const Pass &pass) {
    int diagonals = pass.diagonal_count();
    dim3 blocks(pass.op.sequences, pass.heads, divide_up(diagonals, WARP)),
        threads(WARP, QUERY_LANES);
    launch(device, FOR_PRECISION(device, sum_diagonals),
           {blocks, threads, down_shared_bytes(threads)}, pass);
    launch(device, sum_buckets,
           {dim3(pass.op.relative.bucket_count, pass.heads),
            dim3(min(1024, round_up(diagonals, WARP))), ACROSS_SHARED_BYTES},
           pass);
}
