#include "trial-runner/finetune/models/device.h"

#include <sys/mman.h>
#include <unistd.h>

#include "common/paths.h"
#include "common/threads.h"

static bool fail_with(const KernelsError *cause, Error *error) {
    return error_set(error, cause->out_of_memory ? ERROR_MEMORY : ERROR_SYSTEM, "%s",
                     cause->message);
}

static Kernels *open_gpu(const KernelsOptions *options, KernelsError *cause) {
    const char *chosen = g_getenv("FTHPO_CUDA_MODULE");
    g_autofree char *module = chosen ? g_strdup(chosen) : shipped_path("fthpo-cuda.so");
    return kernels_open_cuda(module, options, cause);
}

Kernels *device_open(bool bf16, Error *error) {
    const char *gpus = g_getenv("CUDA_VISIBLE_DEVICES");
    KernelsOptions options = {.bf16 = bf16, .threads = threads_given(0)};
    KernelsError cause = {0};
    Kernels *kernels =
        gpus && *gpus ? open_gpu(&options, &cause) : kernels_open_cpu(&options, &cause);
    if (!kernels)
        fail_with(&cause, error);
    return kernels;
}

void device_close(Kernels *kernels) {
    if (kernels)
        kernels->close(kernels);
}

static void *no_room(const Kernels *kernels, size_t bytes, const char *what, Error *error) {
    error_set(error, ERROR_MEMORY,
              "out of memory: %s has no room for %s (%zu MiB). Run fewer trials at once, or "
              "choose a smaller model or max_length",
              kernels->device_name, what, bytes >> 20);
    return NULL;
}

/* A system without huge pages refuses, which costs only speed. */
static void advise(const Kernels *kernels, void *memory, size_t bytes, int advice) {
    enum { HUGE_PAGE_BYTES = 2 << 20 };
    size_t into_page = (uintptr_t)memory % sysconf(_SC_PAGESIZE);
    if (device_is_host(kernels) && bytes >= HUGE_PAGE_BYTES)
        madvise((char *)memory - into_page, bytes + into_page, advice);
}

void *device_allocate(Kernels *kernels, size_t bytes, const char *what, Error *error) {
    void *memory = kernels->allocate(kernels, MAX(bytes, 1));
    if (!memory)
        return no_room(kernels, bytes, what, error);
    advise(kernels, memory, bytes, MADV_HUGEPAGE);
    return memory;
}

void device_expect_little_use(const Kernels *kernels, void *memory, size_t bytes) {
    advise(kernels, memory, bytes, MADV_NOHUGEPAGE);
}

void *device_allocate_with_headroom(Kernels *kernels, size_t bytes, const char *what,
                                    Error *error) {
    const double usable_share = 0.75, cublas_bytes = device_is_host(kernels) ? 0 : 256 << 20;
    if ((double)bytes > usable_share * ((double)kernels->available_bytes(kernels) - cublas_bytes))
        return no_room(kernels, bytes, what, error);
    return device_allocate(kernels, bytes, what, error);
}

bool device_download(Kernels *kernels, void *host, const void *from, size_t bytes, Error *error) {
    return kernels->download(kernels, host, from, bytes) || fail_with(&kernels->error, error);
}

HostView host_view_blank(Kernels *kernels, void *device, size_t bytes) {
    return (HostView){kernels, device, device_is_host(kernels) ? device : g_malloc(bytes), bytes};
}

bool host_view_fetch(HostView *view, Error *error) {
    Kernels *kernels = view->kernels;
    if (view->host != view->device)
        return device_download(kernels, view->host, view->device, view->bytes, error);
    return kernels->synchronize(kernels) || fail_with(&kernels->error, error);
}

void host_view_commit(const HostView *view) {
    if (view->host != view->device)
        view->kernels->upload(view->kernels, view->device, view->host, view->bytes);
}

void host_view_clear(HostView *view) {
    if (view->host != view->device)
        g_free(view->host);
    *view = (HostView){0};
}
