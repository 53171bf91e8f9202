/* swapcontext makes a system call, and a summing thread switches dozens of times. So a context only starts a
 * fiber, and _longjmp does the rest; its fortified form would refuse to change stacks. */
#undef _FORTIFY_SOURCE
#include "tests/simulated/fibers.h"

#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#ifdef SANITIZED
#include <sanitizer/common_interface_defs.h>
#endif

enum { STACK_BYTES = 256 << 10, GUARD_BYTES = 64 << 10 };

struct fiber {
    jmp_buf stopped_at;
    bool has_started;
    void (*body)(void);
    const void *stack;
    size_t stack_bytes;
};

static struct fiber process = {.has_started = true}, *running = &process;

#ifdef SANITIZED /* AddressSanitizer must know which stack is in use */
static void announce_departure(const struct fiber *to)
{
    __sanitizer_start_switch_fiber(NULL, to->stack, to->stack_bytes);
}

/* The first of all switches leaves the process's stack, and so tells where that is. */
static void announce_arrival(void)
{
    if (process.stack)
        __sanitizer_finish_switch_fiber(NULL, NULL, NULL);
    else
        __sanitizer_finish_switch_fiber(NULL, &process.stack, &process.stack_bytes);
}
#else
#define announce_departure(to)
#define announce_arrival()
#endif

struct fiber *fiber_create(void (*body)(void))
{
    static size_t created;
    struct fiber *fiber = malloc(sizeof *fiber);
    char *pages =
        mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!fiber || pages == MAP_FAILED || mprotect(pages, GUARD_BYTES, PROT_NONE))
        abort();
    const size_t stagger = created++ % 32 * 384; /* keeps a warp's stacks out of each other's cache sets */
    *fiber = (struct fiber){.body = body, .stack = pages + GUARD_BYTES, .stack_bytes = STACK_BYTES - stagger};
    return fiber;
}

void fiber_restart(struct fiber *fiber)
{
    fiber->has_started = false;
}

static void begin_body(void)
{
    announce_arrival();
    running->body();
}

static void start(struct fiber *fiber)
{
    static ucontext_t context;
    fiber->has_started = true;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = (void *)fiber->stack, .ss_size = fiber->stack_bytes};
    makecontext(&context, begin_body, 0);
    setcontext(&context);
}

void fiber_switch(struct fiber *to)
{
    struct fiber *const from = running;
    running = to ? to : &process;
    if (!_setjmp(from->stopped_at)) {
        announce_departure(running);
        if (!running->has_started)
            start(running);
        _longjmp(running->stopped_at, 1);
    }
    announce_arrival();
}

bool is_on_running_fiber(const void *address)
{
    return (uintptr_t)address - (uintptr_t)running->stack < running->stack_bytes;
}
