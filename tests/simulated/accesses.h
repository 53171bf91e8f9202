/* Checks each access of a traced kernel, and ends its launch at the first that is
 * - outside the allocations, its own stack and arguments, constants and shared memory;
 * - not aligned to its size;
 * - a read of what was never written;
 * - or in a race (races.h).
 *
 * A traced kernel is compiled with -fsanitize=thread, and this file stands in for that sanitizer's library,
 * which the compiler calls before each load and store. */
#ifndef SIMULATED_ACCESSES_H
#define SIMULATED_ACCESSES_H

#include "tests/simulated/races.h"
#include "tests/simulated/threads.h"

/* For threads.c. Threads are numbered within their block. */
void trace_begin_launch(const struct simulated_launch *given);
void trace_end_launch(void);
void trace_begin_block(void);
void trace_run_thread(int thread);
void trace_order_lanes(int first_thread, unsigned lanes);
void trace_order_block(void);

/* For cuda_language.h, which knows what the compiler does not. These may be called in any kernel. */
void trace_fence(void);
void trace_atomic(const void *address, size_t bytes, enum access access);
void trace_vector_copy(void *to, const void *from, size_t bytes); /* makes the copy too */

/* For runtime.c: a copy or a fill, of which either side may be host memory or NULL. */
void trace_transfer(const void *to, const void *from, size_t bytes);

#endif
