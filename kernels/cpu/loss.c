#include "kernels/cpu/exponential.h"
#include "kernels/cpu/install.h"

/* Each returns a row's loss and puts its scaled gradient in `d`, which may be `logits`. */
typedef double RowLoss(const Loss *loss, size_t row, const float *logits, float *d);

static double cross_entropy(const Loss *loss, size_t row, const float *logits, float *d) {
    int width = loss->width, label = loss->labels[row];
    float largest = max_of_row(logits, width), spread = loss->smoothing / width;
    double expected = (1.0 - loss->smoothing) * (logits[label] - largest);
    if (spread > 0)
        expected += spread * (sum_row(logits, width) - (double)width * largest);
    float sum = exponentiate_row(d, logits, largest, width);
    if (loss->d_logits) {
        scale_row(d, d, loss->scale / sum, -loss->scale * spread, width);
        d[label] -= loss->scale * (1 - loss->smoothing);
    }
    return log((double)sum) - expected;
}

static double binary_cross_entropy(const Loss *loss, size_t row, const float *logits, float *d) {
    const float *targets = loss->targets + row * loss->width;
    double total = 0;
    for (int i = 0; i < loss->width; i++) {
        float x = logits[i];
        total += (x < 0 ? 0 : x) - x * targets[i] + log1pf(exponential(-fabsf(x)));
        d[i] = loss->scale * (sigmoid(x) - targets[i]);
    }
    return total;
}

static double squared_error(const Loss *loss, size_t row, const float *logits, float *d) {
    const float *targets = loss->targets + row * loss->width;
    double total = 0;
    for (int i = 0; i < loss->width; i++) {
        float error = logits[i] - targets[i];
        total += (double)error * error;
        d[i] = 2 * loss->scale * error;
    }
    return total;
}

static RowLoss *const ROW_LOSSES[] = {
    [LOSS_CROSS_ENTROPY] = cross_entropy,
    [LOSS_BINARY_CROSS_ENTROPY] = binary_cross_entropy,
    [LOSS_SQUARED_ERROR] = squared_error,
};

static void loss_share(const Worker *worker) {
    const Loss *loss = worker->operation;
    Rows d_logits = rows_at(worker, loss->d_logits, loss->width, 0);
    double total = 0;
    WORKER_EACH (row, worker, loss->rows) {
        float *d = row_target(d_logits, row, worker->scratch);
        total += ROW_LOSSES[loss->kind](loss, row, loss->logits + (size_t)row * loss->width, d);
        write_row(d_logits, row, d);
    }
    memcpy(worker->scratch, &total, sizeof total);
}

static void add_loss(Kernels *kernels, const Loss *loss) {
    Job job = {loss_share, loss, NULL, (size_t)loss->rows * loss->width,
               buffers_floats(1, loss->width)};
    *loss->total += loss->scale * cpu_total(kernels, cpu_run(kernels, &job));
}

void ISA_NAME(install_loss)(Kernels *kernels) {
    kernels->loss = add_loss;
}
