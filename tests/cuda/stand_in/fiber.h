/* Coroutines with stacks of their own. A switch makes no system call, and ASan follows it. */
#pragma once

#include <cstddef>

namespace stand_in {

struct Fiber {
    void *registers[5];
    const void *stack;
    size_t stack_bytes;
    void (*entry)(); /* set until the first switch to it; never returns */
};

void fiber_create(Fiber &fiber, void (*entry)());
/* `from` is the caller: a created fiber, or a zeroed one that stands for the thread itself. */
void fiber_switch(Fiber &from, Fiber &to);

} // namespace stand_in
