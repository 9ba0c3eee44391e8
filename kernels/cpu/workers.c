#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "kernels/cpu/cpu.h"

enum { MIN_PARALLEL_ELEMENTS = 8192 };

bool cpu_fail(Cpu *cpu, bool out_of_memory, const char *format, ...) {
    if (cpu->failed)
        return false;
    cpu->failed = true;
    cpu->table.error.out_of_memory = out_of_memory;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cpu->table.error.message, sizeof cpu->table.error.message, format, arguments);
    va_end(arguments);
    return false;
}

static bool reserve_scratch(Cpu *cpu, int workers, size_t floats) {
    cpu->worker_floats = (floats + 31) / 32 * 32;
    size_t needed = workers * cpu->worker_floats;
    if (needed <= cpu->scratch_floats)
        return true;
    cpu->table.release(&cpu->table, cpu->scratch);
    cpu->scratch_floats = needed + needed / 4;
    cpu->scratch = cpu->table.allocate(&cpu->table, cpu->scratch_floats * sizeof(float));
    return cpu->scratch ||
           cpu_fail(cpu, true, "no memory for %zu MiB of scratch space; lower max_length",
                    needed * sizeof(float) >> 20);
}

/* Vanishing probabilities and moments would become subnormal, which x86 handles 100 times more
 * slowly. They count as zero while a worker runs. */
static void run_worker(const Job *job, const Worker *worker) {
#ifdef __x86_64__
    enum { FLUSH_SUBNORMALS = 0x8040 };
    unsigned saved = _mm_getcsr();
    _mm_setcsr(saved | FLUSH_SUBNORMALS);
    job->run(worker);
    _mm_setcsr(saved);
#else
    job->run(worker);
#endif
}

/* A job takes one thread or all of them, as OpenMP ends the threads that a smaller team omits. */
int cpu_run(Kernels *kernels, const Job *job) {
    Cpu *cpu = cpu_of(kernels);
    int count = job->elements < MIN_PARALLEL_ELEMENTS ? 1 : kernels->threads;
    if (cpu->failed || !reserve_scratch(cpu, count, job->scratch_floats))
        return 0;
    bool bf16 = kernels->precision == PRECISION_BF16;
#pragma omp parallel for num_threads(count) schedule(static)
    for (int index = 0; index < count; index++)
        run_worker(job, &(Worker){job->operation, job->gradients, bf16, index, count,
                                  cpu_scratch_of(kernels, index)});
    return count;
}

float *cpu_scratch_of(Kernels *kernels, int worker) {
    Cpu *cpu = cpu_of(kernels);
    return cpu->scratch ? cpu->scratch + worker * cpu->worker_floats : NULL;
}

void cpu_add_partial_sums(Kernels *kernels, int workers, size_t offset, float *sums, size_t count) {
    for (int worker = 0; sums && worker < workers; worker++) {
        const float *partial = cpu_scratch_of(kernels, worker) + offset;
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            sums[i] += partial[i];
    }
}

double cpu_total(Kernels *kernels, int workers) {
    double total = 0, partial;
    for (int worker = 0; worker < workers; worker++) {
        memcpy(&partial, cpu_scratch_of(kernels, worker), sizeof partial);
        total += partial;
    }
    return total;
}
