/* DeBERTa's terms. cuBLAS multiplies every query and key by every position's vector, and the fused
 * kernels pick from those scores. Going back, the scores' gradients are summed by bucket, and
 * cuBLAS does the rest. The two sides mirror each other. */
#include "kernels/cuda/attention.cuh"
#include "kernels/cuda/product.cuh"
#include "kernels/cuda/strips.cuh"

namespace {

constexpr int FOLD_ROWS = 16, FOLD_THREADS = 128, FAR = 1 << 30;

/* A side's matrices, from the run's first head on. */
struct Operands {
    const Side &side, &other;
    int direction; /* of the other side's positions as the distance grows */
    int stride;
    const void *x, *positions;
    void *dx, *d_positions;
};

struct Range {
    int begin, end;
};

INLINE int first_index_below(const Relative &relative, int bucket) {
    int low = 0, high = 2 * relative.reach + 1;
    while (low < high) {
        int middle = (low + high) / 2;
        if (relative.buckets[middle] < bucket)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* The table never rises, so a bucket's distances are adjacent. Its two ends reach on for ever. */
INLINE Range offsets_in(const Relative &relative, int bucket, int direction) {
    int begin = first_index_below(relative, bucket + 1), end = first_index_below(relative, bucket);
    if (begin == end)
        return {0, 0};
    Range distances = {begin == 0 ? -FAR : begin - relative.reach,
                       end > 2 * relative.reach ? FAR : end - relative.reach};
    return direction > 0 ? distances : Range{1 - distances.end, 1 - distances.begin};
}

template <class T>
__global__ void sum_by_bucket(Relative relative, Side side, Side other, int direction, int pitch) {
    int start = side.offsets[blockIdx.x], first = blockIdx.z * FOLD_ROWS;
    int end = min(first + FOLD_ROWS, side.offsets[blockIdx.x + 1] - start);
    int others = other.offsets[blockIdx.x + 1] - other.offsets[blockIdx.x];
    for (int bucket = threadIdx.x; first < end && bucket < relative.bucket_count;
         bucket += blockDim.x) {
        Range offsets = offsets_in(relative, bucket, direction);
        for (int own = first; own < end; own++) {
            size_t row = static_cast<size_t>(blockIdx.y) * side.count + start + own;
            const T *d_scores = static_cast<const T *>(side.d_scores) + row * side.d_scores_pitch;
            float sum = 0;
            for (int i = max(0, own + offsets.begin); i < min(others, own + offsets.end); i++)
                sum += widen(d_scores[i]);
            narrow(static_cast<T *>(side.position_scores) + row * pitch + bucket, sum);
        }
    }
}

template <class Visit> void each_side(Device &device, const Pass &pass, Visit visit) {
    const Attention &op = pass.op;
    const AttentionGradients &gradients = pass.gradients;
    auto at = [&](const void *matrix) {
        return matrix ? kernels_at(&device, matrix, pass.first_head * op.head_size) : nullptr;
    };
    visit(Operands{pass.queries, pass.keys, 1, op.q_stride, at(op.q), at(op.relative.position_keys),
                   at(gradients.dq), at(gradients.d_position_keys)});
    visit(Operands{pass.keys, pass.queries, -1, op.kv_stride, at(op.k),
                   at(op.relative.position_queries), at(gradients.dk),
                   at(gradients.d_position_queries)});
}

long long scores_per_head(const Pass &pass, const Side &side) {
    return static_cast<long long>(side.count) * pass.bucket_pitch;
}

/* to = scale * (the gradients of position_scores, transposed or not) from. */
void multiply_gradients(Device &device, const Pass &pass, const Side &side, Product product) {
    product.n = pass.op.head_size;
    product.m = product.transpose_a ? pass.op.relative.bucket_count : side.count;
    product.k = product.transpose_a ? side.count : pass.op.relative.bucket_count;
    product.a = side.position_scores;
    product.a_stride = pass.bucket_pitch;
    product.scale = pass.op.scale;
    blas_multiply(device, product, {pass.heads, scores_per_head(pass, side), product.n, product.n});
}

Product from_to(const void *from, int from_stride, void *to, int to_stride) {
    Product product = {};
    product.b = from;
    product.b_stride = from_stride;
    product.c = to;
    product.c_stride = to_stride;
    return product;
}

} // namespace

void positions_forward(Device &device, const Pass &pass) {
    const Relative &relative = pass.op.relative;
    each_side(device, pass, [&](Operands of) {
        Product product = from_to(of.positions, relative.position_stride, of.side.position_scores,
                                  pass.bucket_pitch);
        product.m = of.side.count;
        product.n = relative.bucket_count;
        product.k = pass.op.head_size;
        product.a = of.x;
        product.a_stride = of.stride;
        product.transpose_b = true;
        blas_multiply(device, product,
                      {pass.heads, product.k, product.k, scores_per_head(pass, of.side)});
    });
}

void positions_backward(Device &device, const Pass &pass) {
    const Relative &relative = pass.op.relative;
    each_side(device, pass, [&](Operands of) {
        dim3 blocks(pass.op.sequences, pass.heads, divide_up(of.side.longest, FOLD_ROWS));
        launch(device, FOR_PRECISION(device, sum_by_bucket), {blocks, FOLD_THREADS}, relative,
               of.side, of.other, of.direction, pass.bucket_pitch);
        Product dx = from_to(of.positions, relative.position_stride, of.dx, of.stride);
        dx.accumulate = true;
        multiply_gradients(device, pass, of.side, dx);
        Product d_positions = from_to(of.x, of.stride, of.d_positions, relative.position_stride);
        d_positions.transpose_a = true;
        multiply_gradients(device, pass, of.side, d_positions);
    });
}
