#include "kernels/cuda/device.cuh"

#include <stdarg.h>
#include <stdio.h>

#include "kernels/cuda/product.cuh"

namespace {

constexpr int OLDEST_CAPABILITY = 75, BF16_CAPABILITY = 80;
/* The share of the card's memory that is set aside as scratch at the start. */
constexpr size_t SCRATCH_DIVISOR = 128;

constexpr struct {
    cudaError_t status;
    const char *advice;
} ADVICE[] = {
    {cudaErrorMemoryAllocation,
     "Free the GPU's memory (nvidia-smi lists who holds it), give each trial a whole GPU, or use a "
     "smaller model or max_length"},
    {cudaErrorNoDevice, "Check nvidia-smi and CUDA_VISIBLE_DEVICES, or train on the CPU with "
                        "resources: {gpus: 0}"},
    {cudaErrorDevicesUnavailable, "Another process holds the GPU in exclusive mode: wait for it, "
                                  "or give each trial a whole GPU"},
    {cudaErrorStubLibrary, "Take the CUDA Toolkit's stubs folder out of LD_LIBRARY_PATH"},
    {cudaErrorSystemDriverMismatch,
     "The NVIDIA driver's library and kernel module differ, as after an update: reboot"},
    {cudaErrorUnsupportedPtxVersion,
     "Update the NVIDIA driver, or build fthpo with an older CUDA Toolkit"},
};

const char *advice_for(cudaError_t status) {
    for (auto entry : ADVICE)
        if (entry.status == status)
            return entry.advice;
    return "If nvidia-smi shows a healthy GPU, run scripts/gpu-check and report what it prints";
}

/* A driver runs programs built with any toolkit of its own major version, or an earlier one. */
bool check_driver(Device &device) {
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (driver == 0)
        return device_fail(device, "no NVIDIA driver was found. Install one (in a container, pass "
                                   "--gpus all), or train on the CPU with resources: {gpus: 0}");
    if (driver / 1000 < CUDART_VERSION / 1000)
        return device_fail(device,
                           "the NVIDIA driver supports CUDA %d.%d, and fthpo was built with CUDA "
                           "%d. Update the driver, or build fthpo with an older CUDA Toolkit",
                           driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    return true;
}

bool describe(Device &device, const cudaDeviceProp &card, const KernelsOptions &options) {
    int capability = card.major * 10 + card.minor;
    if (capability < OLDEST_CAPABILITY)
        return device_fail(device,
                           "%s has compute capability %d.%d, and fthpo needs 7.5 or later. Use a "
                           "newer GPU, or train on the CPU with resources: {gpus: 0}",
                           card.name, card.major, card.minor);
    snprintf(device.device_name, sizeof device.device_name, "%.127s", card.name);
    bool bf16 = options.bf16 && capability >= BF16_CAPABILITY;
    device.precision = bf16 ? PRECISION_BF16 : PRECISION_FP32;
    device.processors = card.multiProcessorCount;
    device.max_shared_bytes = card.sharedMemPerBlockOptin;
    device.first_scratch_bytes = card.totalGlobalMem / SCRATCH_DIVISOR;
    return true;
}

bool open_staging(Device &device) {
    for (cudaEvent_t &event : device.staging.drained)
        device_check(device, cudaEventCreateWithFlags(&event, cudaEventDisableTiming),
                     "create an event");
    void *memory = nullptr;
    device_check(device, cudaMallocHost(&memory, STAGING_PARTS * STAGING_PART_BYTES),
                 "pin host memory");
    device.staging.memory = static_cast<char *>(memory);
    return !device.failed;
}

} // namespace

bool device_open(Device &device, const KernelsOptions &options) {
    cudaDeviceProp card;
    return check_driver(device) && device_check(device, cudaSetDevice(0), "open the GPU") &&
           device_check(device, cudaGetDeviceProperties(&card, 0), "describe the GPU") &&
           describe(device, card, options) &&
           device_check(device, cudaStreamCreateWithFlags(&device.stream, cudaStreamNonBlocking),
                        "create a stream") &&
           open_staging(device) && blas_open(device) &&
           device_scratch(device, device.first_scratch_bytes);
}

void device_close(Device &device) {
    if (!device.stream)
        return;
    cudaStreamSynchronize(device.stream);
    blas_close(device);
    cudaFree(device.scratch);
    cudaFreeHost(device.staging.memory);
    for (cudaEvent_t event : device.staging.drained)
        if (event)
            cudaEventDestroy(event);
    cudaStreamDestroy(device.stream);
}

bool device_fail(Device &device, const char *format, ...) {
    if (device.failed)
        return false;
    device.failed = true;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(device.error.message, sizeof device.error.message, format, arguments);
    va_end(arguments);
    return false;
}

bool device_check(Device &device, cudaError_t status, const char *doing) {
    if (status == cudaSuccess)
        return !device.failed;
    cudaGetLastError(); /* or the next table that this process opens would inherit it */
    if (!device.failed)
        device.error.out_of_memory = status == cudaErrorMemoryAllocation;
    return device_fail(device, "CUDA can't %s: %s. %s", doing, cudaGetErrorString(status),
                       advice_for(status));
}

void *device_scratch(Device &device, size_t bytes) {
    if (bytes > device.scratch_bytes &&
        device_check(device, cudaStreamSynchronize(device.stream), "finish its work")) {
        cudaFree(device.scratch);
        device.scratch = nullptr;
        device.scratch_bytes = bytes + device.scratch_bytes / 4;
        device_check(device, cudaMalloc(&device.scratch, device.scratch_bytes),
                     "allocate working memory on the GPU");
    }
    return device.failed ? nullptr : device.scratch;
}
