/* How well a kernel's accesses coalesce. A request is one warp's execution of a load or a store, and memory
 * serves it in sectors of 32 bytes. Lanes run one after another here, so the nth execution of an instruction
 * by each lane is taken to be one request. */
#ifndef SIMULATED_SECTORS_H
#define SIMULATED_SECTORS_H

#include "tests/simulated/threads.h"

void sectors_begin_block(void);

/* Adds to the kernel's counts. The bytes lie within one sector; `thread` is the number in its block. */
void sectors_count(struct simulated_kernel *kernel, const void *instruction, int thread, uintptr_t address,
                   size_t bytes);

#endif
