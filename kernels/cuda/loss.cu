#include "kernels/cuda/entries.cuh"
#include "kernels/cuda/logits.cuh"

namespace {

struct Term {
    float loss, slope;
};

INLINE Term cross_entropy(const Loss &op, float log_probability, bool is_label) {
    float target = op.smoothing / op.width + (is_label ? 1 - op.smoothing : 0);
    return {target > 0 ? -target * log_probability : 0, expf(log_probability) - target};
}

INLINE Term binary_cross_entropy(float logit, float target) {
    return {fmaxf(logit, 0) - logit * target + log1pf(expf(-fabsf(logit))),
            1 / (1 + expf(-logit)) - target};
}

INLINE Term squared_error(float value, float target) {
    return {(value - target) * (value - target), 2 * (value - target)};
}

template <class T> __global__ void __launch_bounds__(1024) score_rows(Loss op, float *losses) {
    size_t first = static_cast<size_t>(blockIdx.x) * op.width;
    bool has_label = op.kind == LOSS_CROSS_ENTROPY;
    LogSoftmax log_softmax = has_label ? log_softmax_of(op.logits + first, op.width) : LogSoftmax{};
    float loss = 0;
    each_own_column(op.width, [&](int column) {
        float logit = op.logits[first + column];
        Term term = has_label
                        ? cross_entropy(op, log_softmax(logit), column == op.labels[blockIdx.x])
                    : op.kind == LOSS_SQUARED_ERROR
                        ? squared_error(logit, op.targets[first + column])
                        : binary_cross_entropy(logit, op.targets[first + column]);
        loss += term.loss;
        if (op.d_logits)
            narrow(static_cast<T *>(op.d_logits) + first + column, term.slope * op.scale);
    });
    loss = reduce_across(loss);
    if (threadIdx.x == 0)
        losses[blockIdx.x] = loss;
}

__global__ void __launch_bounds__(1024) add_losses(Loss op, const float *losses) {
    double sum = 0;
    each_own_column(op.rows, [&](int row) { sum += losses[row]; });
    sum = reduce_across(sum);
    if (threadIdx.x == 0)
        *op.total += sum * op.scale;
}

} // namespace

void cuda_loss(Kernels *kernels, const Loss *op) {
    Device &device = device_of(kernels);
    auto *losses = static_cast<float *>(device_scratch(device, op->rows * sizeof(float)));
    launch(device, FOR_PRECISION(device, score_rows), block_per_row(op->rows, op->width), *op,
           losses);
    launch(device, add_losses, block_per_row(1, op->rows), *op, losses);
}
