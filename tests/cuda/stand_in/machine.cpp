#include "tests/cuda/stand_in/machine.h"

#include <cstdio>
#include <cstdlib>
#include <map>

#include "tests/cuda/stand_in/memory.h"

struct StandInStream {};
struct StandInEvent {
    bool recorded;
};

using namespace stand_in;

namespace {

constexpr size_t DEFAULT_SHARED_BYTES = 48 << 10;

cudaError_t last_error;
long waits;
std::map<const void *, size_t> shared_limits;

long setting(const char *name, long otherwise) {
    const char *text = getenv(name);
    return text ? strtol(text, nullptr, 10) : otherwise;
}

/* The least that any card of the generation has. */
size_t max_shared_bytes() {
    return (capability() < 80 ? 64 : 99) << 10;
}

bool within(dim3 size, unsigned x, unsigned y, unsigned z) {
    return size.x - 1 < x && size.y - 1 < y && size.z - 1 < z;
}

} // namespace

int stand_in::capability() {
    return setting("STAND_IN_CAPABILITY", 80);
}

size_t stand_in::memory_bytes() {
    return setting("STAND_IN_MEMORY_MIB", 1024) << 20;
}

cudaError_t stand_in::record(cudaError_t error) {
    if (error != cudaSuccess)
        last_error = error;
    return error;
}

void stand_in::count_wait() {
    waits++;
}

void stand_in::require_stream(cudaStream_t stream) {
    if (!stream)
        fault("work was put on the default stream");
}

void stand_in::launch(const void *kernel, dim3 grid, dim3 block, size_t shared_bytes,
                      cudaStream_t stream, ThreadBody body) {
    require_stream(stream);
    auto limit = shared_limits.find(kernel);
    if (!within(grid, INT32_MAX, 65535, 65535) || !within(block, 1024, 1024, 64) ||
        block.x * block.y * block.z > 1024) {
        record(cudaErrorInvalidConfiguration);
    } else if (shared_bytes >
               (limit == shared_limits.end() ? DEFAULT_SHARED_BYTES : limit->second)) {
        record(cudaErrorInvalidValue);
    } else {
        DeviceAccess access;
        run_grid(grid, block, shared_bytes, body);
    }
}

cudaError_t cudaDriverGetVersion(int *version) {
    *version = setting("STAND_IN_DRIVER", CUDART_VERSION);
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int) {
    return record(static_cast<cudaError_t>(setting("STAND_IN_ERROR", cudaSuccess)));
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int) {
    *properties = {"host stand-in for CUDA", capability() / 10, capability() % 10, 2,
                   memory_bytes(),           max_shared_bytes()};
    return cudaSuccess;
}

cudaError_t cudaGetLastError() {
    cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

const char *cudaGetErrorString(cudaError_t error) {
    static char text[32];
    snprintf(text, sizeof text, "error %d", error);
    return text;
}

cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute, int value) {
    if (static_cast<size_t>(value) > max_shared_bytes())
        return record(cudaErrorInvalidValue);
    shared_limits[kernel] = value;
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
    *stream = new StandInStream;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    require_stream(stream);
    delete stream;
    if (setting("STAND_IN_REPORT", 0))
        fprintf(stderr, "CUDA stand-in: the host waited %ld times\n", waits);
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    require_stream(stream);
    count_wait();
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
    *event = new StandInEvent{false};
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    delete event;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    require_stream(stream);
    event->recorded = true;
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    if (event->recorded)
        count_wait();
    return cudaSuccess;
}
