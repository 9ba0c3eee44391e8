#include "tests/cuda/stand_in/fiber.h"

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "tests/cuda/stand_in/threads.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#else
#define __sanitizer_start_switch_fiber(fake_stack, ...) (void)(fake_stack)
#define __sanitizer_finish_switch_fiber(...) (void)0
#endif

#define UNINSTRUMENTED __attribute__((noinline, no_sanitize("address", "undefined")))

namespace stand_in {
namespace {

constexpr size_t STACK_BYTES = 128 << 10;
Fiber *leaving, *entering;

UNINSTRUMENTED void begin() {
    __sanitizer_finish_switch_fiber(nullptr, &leaving->stack, &leaving->stack_bytes);
    void (*entry)() = entering->entry;
    entering->entry = nullptr;
    entry();
}

UNINSTRUMENTED void enter_first(Fiber &fiber) {
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = {const_cast<void *>(fiber.stack), 0, fiber.stack_bytes};
    makecontext(&context, begin, 0);
    setcontext(&context);
}

/* The compiler's own jump saves three words, and neither ASan nor fortified libc intercepts it. */
UNINSTRUMENTED void enter_again(Fiber &fiber) {
    __builtin_longjmp(fiber.registers, 1);
}

} // namespace

void fiber_create(Fiber &fiber, void (*entry)()) {
    static size_t created;
    size_t guard_bytes = getpagesize();
    void *pages = mmap(nullptr, guard_bytes + STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages, guard_bytes, PROT_NONE) != 0)
        fault("no memory for a thread's stack");
    /* Stacks that all end on a page would compete for the same cache sets. */
    size_t stagger_bytes = created++ % 16 * 320;
    fiber = {{}, static_cast<char *>(pages) + guard_bytes, STACK_BYTES - stagger_bytes, entry};
}

UNINSTRUMENTED void fiber_switch(Fiber &from, Fiber &to) {
    void *fake_stack = nullptr;
    leaving = &from;
    entering = &to;
    __sanitizer_start_switch_fiber(&fake_stack, to.stack, to.stack_bytes);
    if (__builtin_setjmp(from.registers) == 0)
        (to.entry ? enter_first : enter_again)(to);
    __sanitizer_finish_switch_fiber(fake_stack, &leaving->stack, &leaving->stack_bytes);
}

} // namespace stand_in
