/* The CPU back end's state, and how an operation spreads over its threads. */
#pragma once

#include "kernels/kernels.h"

typedef struct Bf16Products Bf16Products;

typedef struct {
    Kernels table;
    bool failed;
    float *scratch;
    size_t scratch_floats, worker_floats;
    Bf16Products *bf16_products; /* NULL in fp32 */
} Cpu;

static inline Cpu *cpu_of(Kernels *kernels) {
    return (Cpu *)kernels;
}

/* Records the first failure, and returns false. */
bool cpu_fail(Cpu *cpu, bool out_of_memory, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* One thread's part in an operation. Parts are fixed by `index` and `count`, never by timing. */
typedef struct {
    const void *operation, *gradients;
    bool bf16;
    int index, count;
    float *scratch; /* its own, aligned to a cache line, with undefined contents */
} Worker;

typedef struct {
    void (*run)(const Worker *worker);
    const void *operation, *gradients;
    size_t elements; /* roughly how many it touches; a small job stays on one thread */
    size_t scratch_floats;
} Job;

/* Returns how many workers ran the job: none after a failure. */
int cpu_run(Kernels *kernels, const Job *job);
/* What a worker of the last job left. */
float *cpu_scratch_of(Kernels *kernels, int worker);
/* Adds the floats at `offset` in each worker's scratch to `sums`, unless that is NULL. */
void cpu_add_partial_sums(Kernels *kernels, int workers, size_t offset, float *sums, size_t count);
/* The double at the start of each worker's scratch, summed. */
double cpu_total(Kernels *kernels, int workers);

static inline size_t share_start(const Worker *worker, size_t total) {
    return total * worker->index / worker->count;
}

static inline size_t share_end(const Worker *worker, size_t total) {
    return total * (worker->index + 1) / worker->count;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `row` is being declared. */
#define WORKER_EACH(row, worker, total)                                                            \
    for (int row = (int)share_start(worker, total), end_ = (int)share_end(worker, total);          \
         (row) < end_; (row)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Scratch as rows of `width` floats, each starting on a cache line. */
static inline size_t buffers_floats(int count, int width) {
    return count * (((size_t)width + 15) / 16 * 16);
}

static inline float *worker_buffer(const Worker *worker, int index, int width) {
    return worker->scratch + buffers_floats(index, width);
}
