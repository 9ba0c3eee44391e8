#include <dnnl.h>
#include <dnnl_debug.h>
#include <omp.h>

#include "kernels/cpu/bf16_products.h"
#include "kernels/cpu/install.h"
#include "kernels/cpu/rows.h"
#include "kernels/cpu/sparse_product.h"
#include "kernels/cpu/thin_product.h"

enum { MAX_UNFINISHED_FLOATS = 1 << 22 };

static Rows result_rows(const Worker *worker, const Product *p) {
    return (Rows){p->c, p->c_stride, p->n, worker->bf16 && !p->c_is_float};
}

static void fill_with_bias(const Worker *worker) {
    const Product *p = worker->operation;
    WORKER_EACH (row, worker, p->m)
        write_row(result_rows(worker, p), row, p->bias);
}

static void fp32_product(Kernels *kernels, const Product *p) {
    if (sparse_product(kernels, p) || thin_product(kernels, p))
        return;
    if (p->bias)
        cpu_run(kernels, &(Job){fill_with_bias, p, .elements = (size_t)p->m * p->n});
    dnnl_status_t status = dnnl_sgemm(p->transpose_a ? 'T' : 'N', p->transpose_b ? 'T' : 'N', p->m,
                                      p->n, p->k, p->scale, p->a, p->a_stride, p->b, p->b_stride,
                                      p->bias || p->accumulate ? 1 : 0, p->c, p->c_stride);
    if (status != dnnl_success)
        cpu_fail(cpu_of(kernels), status == dnnl_out_of_memory, "oneDNN failed at a product (%s)",
                 dnnl_status2str(status));
}

typedef struct {
    Product product;
    float *sums; /* a b */
} Unfinished;

static void finish_share(const Worker *worker) {
    const Unfinished *unfinished = worker->operation;
    const Product *p = &unfinished->product;
    Rows c = result_rows(worker, p);
    WORKER_EACH (row, worker, p->m) {
        float *sums = unfinished->sums + (size_t)row * p->n;
        const float *start = p->accumulate ? read_row(c, row, worker->scratch) : p->bias;
        if (p->scale != 1)
            scale_row(sums, sums, p->scale, 0, p->n);
        write_row(c, row, start ? add_rows(row_target(c, row, sums), sums, start, p->n) : sums);
    }
}

static void multiply_and_finish(Kernels *kernels, const Product *p) {
    size_t floats = (size_t)p->m * p->n;
    Product bare = *p;
    bare.c = bf16_product_room(cpu_of(kernels), floats);
    bare.c_stride = p->n;
    if (bare.c && bf16_product(cpu_of(kernels), &bare))
        cpu_run(kernels, &(Job){finish_share, &(Unfinished){*p, bare.c}, NULL, floats, p->n});
}

/* Bands of rows keep the unfinished floats few. */
static void bf16_product_in_bands(Kernels *kernels, const Product *p) {
    int bands = (int)((size_t)p->m * p->n / MAX_UNFINISHED_FLOATS) + 1;
    int height = round_up((p->m + bands - 1) / bands, 64);
    for (int row = 0; row < p->m; row += height) {
        Product band = *p;
        band.m = min_int(height, p->m - row);
        band.a = kernels_at(kernels, p->a, (size_t)row * (p->transpose_a ? 1 : p->a_stride));
        band.c = row_address((Rows){p->c, p->c_stride, p->n, !p->c_is_float}, row);
        multiply_and_finish(kernels, &band);
    }
}

static void product(Kernels *kernels, const Product *given) {
    Product p = *given;
    p.a_stride = stride_or(p.a_stride, p.transpose_a ? p.m : p.k);
    p.b_stride = stride_or(p.b_stride, p.transpose_b ? p.k : p.n);
    p.c_stride = stride_or(p.c_stride, p.n);
    p.scale = p.scale == 0 ? 1 : p.scale;
    omp_set_num_threads(kernels->threads);
    if (kernels->precision == PRECISION_FP32)
        fp32_product(kernels, &p);
    else if (p.c_is_float && !p.accumulate && !p.bias && p.scale == 1)
        bf16_product(cpu_of(kernels), &p);
    else
        bf16_product_in_bands(kernels, &p);
}

void ISA_NAME(install_product)(Kernels *kernels) {
    kernels->product = product;
}
