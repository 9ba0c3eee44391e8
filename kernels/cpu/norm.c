#include "kernels/cpu/install.h"
#include "kernels/cpu/rows.h"

enum { BIAS_SUMS, GAIN_SUMS, SHIFT_SUMS, ZEROS, INPUT, OTHER, NORMAL, OUTPUT, BUFFER_COUNT };

static float *buffer(const Worker *worker, int index) {
    return worker_buffer(worker, index, ((const Norm *)worker->operation)->width);
}

static Rows rows_of(const Worker *worker, const void *data) {
    return rows_at(worker, data, ((const Norm *)worker->operation)->width, 0);
}

static const float *write_sum(const Worker *worker, int row) {
    const Norm *n = worker->operation;
    float *work = buffer(worker, INPUT);
    const float *values = read_row(rows_of(worker, n->x), row, work);
    if (n->bias)
        values = add_rows(work, values, n->bias, n->width);
    values = drop_row(n->dropout, row, work, values, n->width);
    if (n->residual)
        values =
            add_rows(row_target(rows_of(worker, n->sum), row, work), values,
                     read_row(rows_of(worker, n->residual), row, buffer(worker, OTHER)), n->width);
    write_row(rows_of(worker, n->sum), row, values);
    return values;
}

static void forward_row(const Worker *worker, int row, const float *shift) {
    const Norm *n = worker->operation;
    int width = n->width;
    const float *centred = write_sum(worker, row), *gain = n->gain;
    float mean = n->rms ? 0 : sum_row(centred, width) / width;
    if (!n->rms)
        centred = scale_row(buffer(worker, NORMAL), centred, 1, -mean, width);
    float inverse = 1 / sqrtf(dot_rows(centred, centred, width) / width + n->epsilon);
    float *y = row_target(rows_of(worker, n->y), row, buffer(worker, OUTPUT));
    SIMD_FOR (int i = 0; i < width; i++)
        y[i] = centred[i] * inverse * gain[i] + shift[i];
    write_row(rows_of(worker, n->y), row, drop_row(n->output_dropout, row, y, y, width));
    if (n->statistics)
        copy_row(n->statistics + 2 * (size_t)row, (float[]){mean, inverse}, 2);
}

static void forward_share(const Worker *worker) {
    const Norm *n = worker->operation;
    const float *shift = n->shift ? n->shift : zero_row(buffer(worker, ZEROS), n->width);
    WORKER_EACH (row, worker, n->rows)
        forward_row(worker, row, shift);
}

/* Adds to the sums for the gain and shift, and returns what reaches sum through y. */
static float *through_normalising(const Worker *worker, int row, const float *dy) {
    const Norm *n = worker->operation;
    int width = n->width;
    float mean = n->statistics[2 * (size_t)row], inverse = n->statistics[2 * (size_t)row + 1];
    float *normal = buffer(worker, NORMAL), *d = buffer(worker, OUTPUT);
    float *d_gain = buffer(worker, GAIN_SUMS), *d_shift = buffer(worker, SHIFT_SUMS);
    const float *sum = read_row(rows_of(worker, n->sum), row, normal), *gain = n->gain;
    SIMD_FOR (int i = 0; i < width; i++) {
        float upstream = dy[i], normalised = (sum[i] - mean) * inverse;
        normal[i] = normalised;
        d_gain[i] += upstream * normalised;
        d_shift[i] += upstream;
        d[i] = upstream * gain[i] * inverse;
    }
    float common = n->rms ? 0 : sum_row(d, width) / width,
          along = dot_rows(d, normal, width) / width;
    SIMD_FOR (int i = 0; i < width; i++)
        d[i] -= common + normal[i] * along;
    return d;
}

static void backward_share(const Worker *worker) {
    const Norm *n = worker->operation;
    const NormGradients *g = worker->gradients;
    float *work = buffer(worker, INPUT), *d_bias = buffer(worker, BIAS_SUMS);
    zero_row(worker->scratch, buffers_floats(SHIFT_SUMS + 1, n->width));
    WORKER_EACH (row, worker, n->rows) {
        const float *dy = read_row(rows_of(worker, g->dy), row, work);
        float *d =
            through_normalising(worker, row, drop_row(n->output_dropout, row, work, dy, n->width));
        if (g->d_sum)
            add_rows(d, d, read_row(rows_of(worker, g->d_sum), row, work), n->width);
        write_row(rows_of(worker, g->d_residual), row, d);
        const float *dx =
            drop_row(n->dropout, row, row_target(rows_of(worker, g->dx), row, d), d, n->width);
        write_row(rows_of(worker, g->dx), row, dx);
        if (g->d_bias)
            add_rows(d_bias, d_bias, dx, n->width);
    }
}

static void norm(Kernels *kernels, const Norm *n) {
    cpu_run(kernels, &(Job){forward_share, n, NULL, (size_t)n->rows * n->width,
                            buffers_floats(BUFFER_COUNT, n->width)});
}

static void norm_backward(Kernels *kernels, const Norm *n, const NormGradients *g) {
    Job job = {backward_share, n, g, (size_t)n->rows * n->width,
               buffers_floats(BUFFER_COUNT, n->width)};
    int workers = cpu_run(kernels, &job);
    float *sums[] = {[BIAS_SUMS] = g->d_bias, [GAIN_SUMS] = g->d_gain, [SHIFT_SUMS] = g->d_shift};
    for (int i = 0; i <= SHIFT_SUMS; i++)
        cpu_add_partial_sums(kernels, workers, buffers_floats(i, n->width), sums[i], n->width);
}

void ISA_NAME(install_norm)(Kernels *kernels) {
    kernels->norm = norm;
    kernels->norm_backward = norm_backward;
}
