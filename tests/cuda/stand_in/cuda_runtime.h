/* Stands in for the CUDA runtime, so that kernels/cuda builds with a host compiler and runs in the
 * tests. It checks logic and the rules of the hardware. It says nothing of speed, and a run on it
 * is not a run on a GPU.
 *
 * Streams are synchronous. What hardware answers with an error code gets that code; what hardware
 * leaves undefined aborts with a message. These variables describe the machine:
 *   STAND_IN_CAPABILITY  75 for a T4; the default is 80
 *   STAND_IN_MEMORY_MIB  the default is 1024
 *   STAND_IN_DRIVER      the CUDA version of the driver, such as 12040; 0 for no driver
 *   STAND_IN_ERROR       the number of the error that finding the device gives
 *   STAND_IN_REPORT      if 1, destroying a stream prints how many calls would have made the host
 *                        wait for a real device */
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "tests/cuda/stand_in/threads.h"

#define CUDART_VERSION 13000

enum cudaError_t {
    cudaSuccess = 0,
    cudaErrorInvalidValue = 1,
    cudaErrorMemoryAllocation = 2,
    cudaErrorInvalidConfiguration = 9,
    cudaErrorStubLibrary = 34,
    cudaErrorInsufficientDriver = 35,
    cudaErrorDevicesUnavailable = 46,
    cudaErrorNoDevice = 100,
    cudaErrorUnsupportedPtxVersion = 222,
    cudaErrorSystemDriverMismatch = 803,
};
enum cudaMemcpyKind {
    cudaMemcpyHostToDevice = 1,
    cudaMemcpyDeviceToHost = 2,
};
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize = 8 };
enum { cudaStreamNonBlocking = 1, cudaEventDisableTiming = 2 };

struct cudaDeviceProp {
    char name[256];
    int major, minor, multiProcessorCount;
    size_t totalGlobalMem, sharedMemPerBlockOptin;
};
using cudaStream_t = struct StandInStream *;
using cudaEvent_t = struct StandInEvent *;

cudaError_t cudaDriverGetVersion(int *version);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device);
cudaError_t cudaGetLastError();
const char *cudaGetErrorString(cudaError_t error);
cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute attribute, int value);

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventSynchronize(cudaEvent_t event);

cudaError_t cudaMalloc(void **memory, size_t bytes);
cudaError_t cudaFree(void *memory);
cudaError_t cudaMallocHost(void **memory, size_t bytes);
cudaError_t cudaFreeHost(void *memory);
cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes);
cudaError_t cudaMemsetAsync(void *memory, int value, size_t bytes, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream);

namespace stand_in {

void refuse_host_pointers(const void *argument, size_t bytes);
void launch(const void *kernel, dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream,
            ThreadBody body);

template <class Argument> void check_argument([[maybe_unused]] Argument argument) {
#if __has_builtin(__builtin_clear_padding)
    __builtin_clear_padding(&argument);
    refuse_host_pointers(&argument, sizeof argument);
#endif
}

} // namespace stand_in

template <class... Parameters>
void launch_kernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, size_t shared_bytes,
                   cudaStream_t stream, Parameters... arguments) {
    (stand_in::check_argument(arguments), ...);
    auto call = [&] { kernel(arguments...); };
    auto run = [](void *closure) { (*static_cast<decltype(call) *>(closure))(); };
    stand_in::launch(reinterpret_cast<const void *>(kernel), grid, block, shared_bytes, stream,
                     {run, &call});
}
