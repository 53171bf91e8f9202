/* Stacks for GPU threads, so that one can stop at a shuffle or a barrier while the others catch up. */
#ifndef SIMULATED_FIBERS_H
#define SIMULATED_FIBERS_H

#include <stdbool.h>

struct fiber;

/* It runs `body`, which must not return, once it is switched to. It is kept until the process ends. */
struct fiber *fiber_create(void (*body)(void));

/* Makes a fiber that is not running begin `body` again. */
void fiber_restart(struct fiber *fiber);

/* Returns when the caller is switched to. NULL is the process's own stack. */
void fiber_switch(struct fiber *to);

bool is_on_running_fiber(const void *address);

#endif
