#include <string.h>

#include "kernels/cuda/device.cuh"
#include "kernels/cuda/entries.cuh"

namespace {

/* Waits only if the GPU is a whole part behind, which keeps the host from running far ahead. */
void turn_staging(Device &device) {
    Staging &staging = device.staging;
    device_check(device, cudaEventRecord(staging.drained[staging.part], device.stream), "upload");
    staging.part = (staging.part + 1) % STAGING_PARTS;
    staging.used_bytes = 0;
    device_check(device, cudaEventSynchronize(staging.drained[staging.part]), "upload");
}

void transfer(Device &device, void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
    if (!device.failed && bytes > 0)
        device_check(device, cudaMemcpyAsync(to, from, bytes, kind, device.stream), "copy memory");
}

void upload_piece(Device &device, void *to, const void *host, size_t bytes) {
    Staging &staging = device.staging;
    if (bytes > STAGING_PART_BYTES - staging.used_bytes)
        turn_staging(device);
    char *pinned = staging.memory + staging.part * STAGING_PART_BYTES + staging.used_bytes;
    memcpy(pinned, host, bytes);
    staging.used_bytes += round_up<size_t>(bytes, 256);
    transfer(device, to, pinned, bytes, cudaMemcpyHostToDevice);
}

} // namespace

void *cuda_allocate(Kernels *kernels, size_t bytes) {
    void *memory = nullptr;
    cudaError_t status = cudaMalloc(&memory, bytes ? bytes : 1);
    if (status == cudaSuccess) {
        cuda_zero(kernels, memory, bytes);
        return memory;
    }
    if (status == cudaErrorMemoryAllocation)
        cudaGetLastError();
    else
        device_check(device_of(kernels), status, "allocate memory");
    return nullptr;
}

void cuda_release(Kernels *kernels, void *memory) {
    if (!memory)
        return;
    cuda_synchronize(kernels);
    device_check(device_of(kernels), cudaFree(memory), "free memory");
}

size_t cuda_available_bytes(Kernels *kernels) {
    size_t free_bytes = 0, total_bytes = 0;
    device_check(device_of(kernels), cudaMemGetInfo(&free_bytes, &total_bytes), "measure memory");
    return free_bytes;
}

void cuda_upload(Kernels *kernels, void *to, const void *host, size_t bytes) {
    for (size_t done = 0; done < bytes; done += STAGING_PART_BYTES)
        upload_piece(device_of(kernels), static_cast<char *>(to) + done,
                     static_cast<const char *>(host) + done,
                     bytes - done < STAGING_PART_BYTES ? bytes - done : STAGING_PART_BYTES);
}

bool cuda_download(Kernels *kernels, void *host, const void *from, size_t bytes) {
    transfer(device_of(kernels), host, from, bytes, cudaMemcpyDeviceToHost);
    return cuda_synchronize(kernels);
}

bool cuda_synchronize(Kernels *kernels) {
    Device &device = device_of(kernels);
    return device_check(device, cudaStreamSynchronize(device.stream), "finish its work");
}

void cuda_zero(Kernels *kernels, void *memory, size_t bytes) {
    Device &device = device_of(kernels);
    if (!device.failed && bytes > 0)
        device_check(device, cudaMemsetAsync(memory, 0, bytes, device.stream), "clear memory");
}
