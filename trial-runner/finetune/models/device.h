/* The kernels' device as the trainer uses it: chosen from the environment, with errors as Errors.
 */
#pragma once

#include "common/error.h"
#include "kernels/kernels.h"

/* A GPU where CUDA_VISIBLE_DEVICES names one, and otherwise the CPU with FTHPO_THREADS threads. */
Kernels *device_open(bool bf16, Error *error);
void device_close(Kernels *kernels);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kernels, device_close)

static inline bool device_is_host(const Kernels *kernels) {
    return kernels->threads > 0;
}

/* Zeroed, and on a CPU in huge pages. No room is ERROR_MEMORY, and the message names `what`. */
void *device_allocate(Kernels *kernels, size_t bytes, const char *what, Error *error);
/* The same, but it leaves room for the kernels' own scratch space, which grows with a batch. */
void *device_allocate_with_headroom(Kernels *kernels, size_t bytes, const char *what, Error *error);
/* For a part that is written only here and there, and should take small pages. */
void device_expect_little_use(const Kernels *kernels, void *memory, size_t bytes);
/* Waits, and reports any operation that has failed. */
bool device_download(Kernels *kernels, void *host, const void *from, size_t bytes, Error *error);

/* Device memory that host code can use: the memory itself on a CPU, and a copy on a GPU. */
typedef struct {
    Kernels *kernels;
    void *device, *host;
    size_t bytes;
} HostView;

/* With undefined contents, to be written whole. */
HostView host_view_blank(Kernels *kernels, void *device, size_t bytes);
bool host_view_fetch(HostView *view, Error *error);
/* Makes what was written to the view count. */
void host_view_commit(const HostView *view);
void host_view_clear(HostView *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HostView, host_view_clear)
