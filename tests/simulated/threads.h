/* Runs a launch as CUDA describes it: blocks in any order, and their threads in any order between the places
 * where they meet. The order follows from the seed. Kernels call this through cuda_language.h. */
#ifndef SIMULATED_THREADS_H
#define SIMULATED_THREADS_H

#include "lib/base/status.h"
#include "lib/device/launch.h"

#include <cuda_runtime_api.h>

enum { MAX_THREADS_IN_BLOCK = 1024 };

/* What cudaLaunchKernel is given in place of a GPU's code. */
struct simulated_kernel {
    const char *file, *name;
    int storage_bits;
    void (*call)(const void *arguments);
    size_t argument_bytes;
    unsigned max_threads;
    bool is_traced;
    /* Counted; all but the first only if it is traced (sectors.h). */
    int64_t launches, requests, sectors, used_bytes;
    struct simulated_kernel *next;
};

struct simulated_launch {
    struct simulated_kernel *kernel;
    dim3 grid;  /* in x and y */
    dim3 shape; /* of a block: whole warps, in x and y */
    const void *arguments;
};

/* Returns when all threads have ended, or one has a fault. */
void run_launch(const struct simulated_launch *given);

/* Ends the launch, with the running thread and this text in simulated.fault. */
__attribute__((noreturn)) void end_with_fault(const char *format, ...) PRINTF_LIKE(1);

/* CUDA's built-in variables, for the running thread. */
struct simulated_place {
    dim3 thread, block, block_shape, grid_shape;
};

extern struct simulated_place simulated_place;

/* In these three, the lanes in `mask` that have not ended meet. A shuffle returns the value of lane `source`,
 * which is rubbish unless that takes part. Only the last orders memory. */
uint64_t simulated_shuffle(unsigned mask, uint64_t value, int source);
unsigned simulated_ballot(unsigned mask, bool vote);
void simulated_sync_warp(unsigned mask);

void simulated_sync_block(void);

#endif
