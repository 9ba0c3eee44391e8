#include "tests/cuda/stand_in/threads.h"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <sys/mman.h>
#include <vector>

#include "tests/cuda/stand_in/fiber.h"
#include "tests/cuda/stand_in/memory.h"

dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace stand_in {
namespace {

constexpr int MAX_THREADS = 1024;
constexpr size_t COPY_BYTES = 16, SHARED_REGION_BYTES = 256 << 10;

enum class Stop { WARP, BLOCK, END };

struct Meeting {
    Stop stop;
    int line;
    WarpOperation operation;
};

struct Copy {
    void *to;
    const void *from;
};

struct Thread {
    Fiber fiber;
    dim3 index;
    Meeting meeting;
    void *operands;
    std::vector<Copy> copies;
};

Thread threads[MAX_THREADS], *current;
Fiber scheduler;
ThreadBody body;
char *shared_start, *shared_end;
bool backwards;

void stop_at(Meeting meeting) {
    current->meeting = meeting;
    fiber_switch(current->fiber, scheduler);
}

void thread_main() {
    for (;;) {
        body.run(body.closure);
        if (!current->copies.empty())
            fault("a thread ended without waiting for its copies");
        stop_at({Stop::END, 0, nullptr});
    }
}

void require_same(const Meeting &a, const Meeting &b) {
    if (a.stop != b.stop || a.line != b.line || a.operation != b.operation)
        fault("divergent barrier: threads stopped at lines %d and %d (0 is the kernel's end)",
              a.line, b.line);
}

int in_turn(int turn, int count) {
    return backwards ? count - 1 - turn : turn;
}

/* Runs until the warp reaches a block's barrier or its end. */
void run_warp(Thread *lanes) {
    do {
        void *operands[WARP_LANES];
        for (int turn = 0; turn < WARP_LANES; turn++) {
            int lane = in_turn(turn, WARP_LANES);
            current = &lanes[lane];
            threadIdx = current->index;
            fiber_switch(scheduler, current->fiber);
            operands[lane] = current->operands;
            require_same(lanes[in_turn(0, WARP_LANES)].meeting, current->meeting);
        }
        if (lanes->meeting.operation)
            lanes->meeting.operation(operands);
    } while (lanes->meeting.stop == Stop::WARP);
}

Thread *lanes_of(size_t warp) {
    return threads + warp * WARP_LANES;
}

void run_block(int warps) {
    memset(shared_start, POISON, shared_end - shared_start);
    backwards = !backwards;
    do {
        for (int turn = 0; turn < warps; turn++)
            run_warp(lanes_of(in_turn(turn, warps)));
        for (int warp = 1; warp < warps; warp++)
            require_same(threads->meeting, lanes_of(warp)->meeting);
    } while (threads->meeting.stop == Stop::BLOCK);
}

/* It ends where unmapped pages begin, so that an overrun faults. */
void place_shared(size_t bytes) {
    if (!shared_end) {
        char *pages = reserve_pages(2 * SHARED_REGION_BYTES);
        mprotect(pages, SHARED_REGION_BYTES, PROT_READ | PROT_WRITE);
        shared_end = pages + SHARED_REGION_BYTES;
    }
    shared_start = shared_end - (bytes + 15) / 16 * 16;
}

void place_threads(dim3 block, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        threads[i].index = {i % block.x, i / block.x % block.y, i / block.x / block.y};
        if (!threads[i].fiber.stack)
            fiber_create(threads[i].fiber, thread_main);
    }
}

} // namespace

void fault(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("CUDA stand-in: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void run_grid(dim3 grid, dim3 block, size_t shared_bytes, ThreadBody kernel) {
    unsigned count = block.x * block.y * block.z;
    if (count % WARP_LANES != 0)
        fault("a block of %u threads is not whole warps", count);
    place_threads(block, count);
    place_shared(shared_bytes);
    body = kernel;
    gridDim = grid;
    blockDim = block;
    for (blockIdx.z = 0; blockIdx.z < grid.z; blockIdx.z++)
        for (blockIdx.y = 0; blockIdx.y < grid.y; blockIdx.y++)
            for (blockIdx.x = 0; blockIdx.x < grid.x; blockIdx.x++)
                run_block(count / WARP_LANES);
}

void meet_warp(WarpOperation operation, void *operands, int line) {
    current->operands = operands;
    stop_at({Stop::WARP, line, operation});
}

void meet_block(int line) {
    stop_at({Stop::BLOCK, line, nullptr});
}

int lane_number() {
    return (current - threads) % WARP_LANES;
}

void *shared_base() {
    return shared_start;
}

void require_shared(const void *address, size_t bytes, size_t alignment) {
    auto *start = static_cast<const char *>(address);
    if (start < shared_start || start + bytes > shared_end)
        fault("%p is outside the block's shared memory", address);
    require_aligned(address, alignment);
}

} // namespace stand_in

void copy_async(void *shared, const void *global) {
    using namespace stand_in;
    require_shared(shared, COPY_BYTES, COPY_BYTES);
    require_device(global, COPY_BYTES);
    require_aligned(global, COPY_BYTES);
    memset(shared, POISON, COPY_BYTES);
    current->copies.push_back({shared, global});
}

void wait_for_copies() {
    using namespace stand_in;
    for (const Copy &copy : current->copies)
        memcpy(copy.to, copy.from, COPY_BYTES);
    current->copies.clear();
}
