/* The state behind the table: one GPU, one stream, and the first failure. */
#pragma once

#include "kernels/cuda/intrinsics.cuh"
#include "kernels/kernels.h"

constexpr int STAGING_PARTS = 2;
constexpr size_t STAGING_PART_BYTES = 8 << 20;

/* Pinned memory that uploads pass through. One part fills while the GPU may still read the other.
 */
struct Staging {
    char *memory;
    cudaEvent_t drained[STAGING_PARTS];
    int part;
    size_t used_bytes;
};

struct Blas;

struct Device : Kernels {
    bool failed;
    cudaStream_t stream;
    int processors;
    size_t max_shared_bytes;
    Blas *blas;
    Staging staging;
    void *scratch;
    size_t scratch_bytes;
    size_t first_scratch_bytes; /* what it held at the start */
};

inline Device &device_of(Kernels *kernels) {
    return *static_cast<Device *>(kernels);
}

/* Opens the first visible GPU. After a failure the device still needs device_close. */
bool device_open(Device &device, const KernelsOptions &options);
void device_close(Device &device);

/* Both keep the first failure only, and return whether there has been none. */
bool device_fail(Device &device, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool device_check(Device &device, cudaError_t status, const char *doing);

/* Memory that is one operation's until the next call, or NULL after a failure. It waits only when
 * it must grow past scratch_bytes. */
void *device_scratch(Device &device, size_t bytes);

template <class T> __host__ INLINE T divide_up(T count, T size) {
    return (count + size - 1) / size;
}

template <class T> __host__ INLINE T round_up(T count, T size) {
    return divide_up(count, size) * size;
}

struct Grid {
    dim3 blocks, threads;
    size_t shared_bytes = 0;
};

template <class... Parameters, class... Arguments>
void launch(Device &device, void (*kernel)(Parameters...), Grid grid, Arguments... arguments) {
    constexpr size_t SHARED_BYTES_WITHOUT_ASKING = 48 << 10;
    if (grid.shared_bytes > SHARED_BYTES_WITHOUT_ASKING)
        device_check(device,
                     cudaFuncSetAttribute(reinterpret_cast<const void *>(kernel),
                                          cudaFuncAttributeMaxDynamicSharedMemorySize,
                                          static_cast<int>(grid.shared_bytes)),
                     "reserve shared memory");
    if (device.failed)
        return;
    launch_kernel<Parameters...>(kernel, grid.blocks, grid.threads, grid.shared_bytes,
                                 device.stream, arguments...);
    device_check(device, cudaGetLastError(), "start a kernel");
}

/* The instance of a kernel template for the device's precision. */
// NOLINTBEGIN(bugprone-macro-parentheses): a template's name can't stand in parentheses
#define FOR_PRECISION(device, kernel)                                                              \
    ((device).precision == PRECISION_BF16 ? +kernel<Bf16> : +kernel<float>)
// NOLINTEND(bugprone-macro-parentheses)
