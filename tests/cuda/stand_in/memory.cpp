#include "tests/cuda/stand_in/memory.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/cuda/stand_in/machine.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) (void)0
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) (void)0
#endif

using namespace stand_in;

namespace {

constexpr size_t ALIGNMENT = 256, ARENA_BYTES = size_t(16) << 30;
/* Every page that was touched slows each launch, so large allocations stay partly clean. */
constexpr size_t MAX_POISON_BYTES = 256 << 10;
/* Linux puts programs, their heaps and their stacks above this; small integers lie below. */
constexpr uintptr_t LOWEST_HOST_ADDRESS = uintptr_t(0x50) << 40;

using Allocations = std::map<const char *, size_t>;
Allocations on_device, pinned;
size_t used_bytes;

char *arena() {
    static char *pages = reserve_pages(ARENA_BYTES);
    return pages;
}

size_t with_gap(size_t bytes) {
    return (bytes / ALIGNMENT + 2) * ALIGNMENT;
}

bool holds(const Allocations &allocations, const void *address, size_t bytes) {
    auto *start = static_cast<const char *>(address);
    auto after = allocations.upper_bound(start);
    return after != allocations.begin() && start + bytes <= (--after)->first + after->second;
}

char *first_fit(size_t bytes) {
    const char *start = arena();
    for (auto [taken, taken_bytes] : on_device) {
        if (start + with_gap(bytes) <= taken)
            break;
        start = taken + with_gap(taken_bytes);
    }
    return const_cast<char *>(start);
}

bool is_host_address(uintptr_t word) {
    if (word < LOWEST_HOST_ADDRESS || word - reinterpret_cast<uintptr_t>(arena()) < ARENA_BYTES)
        return false;
    unsigned char resident;
    return mincore(reinterpret_cast<void *>(word - word % getpagesize()), 1, &resident) == 0;
}

void check_side(const void *address, size_t bytes, bool is_device) {
    if (is_device)
        require_device(address, bytes);
    else if (holds(on_device, address, 1))
        fault("a copy was given device memory as host memory");
    else if (!holds(pinned, address, bytes))
        count_wait();
}

} // namespace

DeviceAccess::DeviceAccess() {
    mprotect(arena(), ARENA_BYTES, PROT_READ | PROT_WRITE);
}

DeviceAccess::~DeviceAccess() {
    mprotect(arena(), ARENA_BYTES, PROT_NONE);
}

char *stand_in::reserve_pages(size_t bytes) {
    void *pages =
        mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        fault("can't reserve %zu bytes", bytes);
    return static_cast<char *>(pages);
}

void stand_in::require_device(const void *address, size_t bytes) {
    if (!holds(on_device, address, bytes))
        fault("%zu bytes at %p are not within an allocation of device memory", bytes, address);
}

void stand_in::require_aligned(const void *address, size_t alignment) {
    if (reinterpret_cast<uintptr_t>(address) % alignment != 0)
        fault("%p is not aligned to %zu bytes", address, alignment);
}

void stand_in::refuse_host_pointers(const void *argument, size_t bytes) {
    for (size_t at = 0; at + sizeof(uintptr_t) <= bytes; at += sizeof(uintptr_t)) {
        uintptr_t word;
        memcpy(&word, static_cast<const char *>(argument) + at, sizeof word);
        if (is_host_address(word))
            fault("a kernel was given a host pointer, at byte %zu of a %zu-byte argument", at,
                  bytes);
    }
}

cudaError_t cudaMalloc(void **memory, size_t bytes) {
    count_wait();
    if (bytes > memory_bytes() - used_bytes)
        return record(cudaErrorMemoryAllocation);
    char *start = first_fit(bytes);
    DeviceAccess access;
    ASAN_UNPOISON_MEMORY_REGION(start, with_gap(bytes));
    memset(start, POISON, std::min(bytes, MAX_POISON_BYTES));
    memset(start + bytes, POISON, with_gap(bytes) - bytes);
    ASAN_POISON_MEMORY_REGION(start + bytes, with_gap(bytes) - bytes);
    on_device[start] = bytes;
    used_bytes += bytes;
    *memory = start;
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory) {
    if (!memory)
        return cudaSuccess;
    count_wait();
    auto found = on_device.extract(static_cast<char *>(memory));
    if (!found)
        fault("%p was freed but is no allocation", memory);
    const char *start = found.key();
    size_t bytes = found.mapped();
    DeviceAccess access;
    ASAN_UNPOISON_MEMORY_REGION(start + bytes, with_gap(bytes) - bytes);
    if (std::any_of(start + bytes, start + with_gap(bytes),
                    [](char c) { return c != char(POISON); }))
        fault("something wrote past the end of an allocation of %zu bytes", bytes);
    ASAN_POISON_MEMORY_REGION(start, with_gap(bytes));
    used_bytes -= bytes;
    return cudaSuccess;
}

cudaError_t cudaMallocHost(void **memory, size_t bytes) {
    *memory = malloc(bytes);
    pinned[static_cast<char *>(*memory)] = bytes;
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *memory) {
    pinned.erase(static_cast<char *>(memory));
    free(memory);
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
    *total_bytes = memory_bytes();
    *free_bytes = *total_bytes - used_bytes;
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *memory, int value, size_t bytes, cudaStream_t stream) {
    require_stream(stream);
    require_device(memory, bytes);
    DeviceAccess access;
    memset(memory, value, bytes);
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    require_stream(stream);
    check_side(to, bytes, kind != cudaMemcpyDeviceToHost);
    check_side(from, bytes, kind != cudaMemcpyHostToDevice);
    DeviceAccess access;
    memcpy(to, from, bytes);
    return cudaSuccess;
}
