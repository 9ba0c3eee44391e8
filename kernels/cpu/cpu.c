#include "kernels/cpu/cpu.h"

#include <dnnl.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/bf16_products.h"
#include "kernels/cpu/free_memory.h"
#include "kernels/cpu/install.h"

enum { ALIGNMENT_BYTES = 256 };

/* calloc leaves fresh pages untouched, but can't align. Its pointer is kept just below ours. */
static void *allocate(Kernels *kernels, size_t bytes) {
    (void)kernels;
    char *block = bytes < PTRDIFF_MAX ? calloc(1, bytes + ALIGNMENT_BYTES) : NULL;
    if (!block)
        return NULL;
    void **memory = (void **)(block + ALIGNMENT_BYTES - (uintptr_t)block % ALIGNMENT_BYTES);
    memory[-1] = block;
    return memory;
}

static void release(Kernels *kernels, void *memory) {
    (void)kernels;
    if (memory)
        free(((void **)memory)[-1]);
}

static size_t available_bytes(Kernels *kernels) {
    (void)kernels;
    return free_memory_bytes();
}

static void copy(Kernels *kernels, void *to, const void *from, size_t bytes) {
    (void)kernels;
    if (bytes)
        memcpy(to, from, bytes);
}

static void zero(Kernels *kernels, void *memory, size_t bytes) {
    (void)kernels;
    if (bytes)
        memset(memory, 0, bytes);
}

static bool synchronize(Kernels *kernels) {
    return !cpu_of(kernels)->failed;
}

static bool download(Kernels *kernels, void *host, const void *from, size_t bytes) {
    copy(kernels, host, from, bytes);
    return synchronize(kernels);
}

static void close_cpu(Kernels *kernels) {
    bf16_products_free(cpu_of(kernels)->bf16_products);
    release(kernels, cpu_of(kernels)->scratch);
    free(kernels);
}

/* oneDNN's view of the CPU, so that ONEDNN_MAX_CPU_ISA limits its code and ours together. */
static bool has(dnnl_cpu_isa_t isa) {
#ifdef __x86_64__
    return (dnnl_get_effective_cpu_isa() & isa) == isa;
#else
    (void)isa;
    return false;
#endif
}

static const char *install_operations(Kernels *kernels) {
#ifdef __x86_64__
    if (has(dnnl_cpu_isa_avx512_core)) {
        install_avx512(kernels);
        return "CPU with AVX-512";
    }
    if (has(dnnl_cpu_isa_avx2)) {
        install_avx2(kernels);
        return "CPU with AVX2";
    }
#endif
    install_baseline(kernels);
    return "CPU";
}

static const Kernels MEMORY_OPERATIONS = {
    .close = close_cpu,
    .allocate = allocate,
    .release = release,
    .available_bytes = available_bytes,
    .upload = copy,
    .download = download,
    .synchronize = synchronize,
    .zero = zero,
};

static void set_up(Cpu *cpu, const KernelsOptions *options) {
    Kernels *kernels = &cpu->table;
    *kernels = MEMORY_OPERATIONS;
    snprintf(kernels->device_name, sizeof kernels->device_name, "%s", install_operations(kernels));
    kernels->threads = options->threads > 0 ? options->threads : omp_get_max_threads();
    bool native = has(dnnl_cpu_isa_avx512_core_bf16);
    if (options->force_bf16 || (options->bf16 && native)) {
        kernels->precision = PRECISION_BF16;
        cpu->bf16_products = bf16_products_new(cpu, native);
    }
}

Kernels *kernels_open_cpu(const KernelsOptions *options, KernelsError *error) {
    Cpu *cpu = calloc(1, sizeof *cpu);
    if (!cpu) {
        *error = (KernelsError){true, "no memory to start the CPU back end"};
        return NULL;
    }
    set_up(cpu, options);
    if (!cpu->failed)
        return &cpu->table;
    *error = cpu->table.error;
    close_cpu(&cpu->table);
    return NULL;
}
