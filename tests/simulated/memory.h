/* The simulated device's memory, as the other files of this folder see it. */
#ifndef SIMULATED_MEMORY_H
#define SIMULATED_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/* Each word of new memory: NaN in both precisions, and an index that leads nowhere. */
#define POISON 0xfff7deadU

/* What one cudaMalloc gave. */
struct allocation {
    char *start; /* as the host and the kernels reach it */
    size_t bytes;
    struct word *words; /* NULL, or what accesses.c knows of each; freed with it */
};

/* Where the host finds a device address. Other addresses stay as they are. */
void *simulated_reach(const void *address);

bool simulated_is_device_memory(const void *start, size_t bytes);

/* For an address that has been reached. NULL unless all of the bytes lie in one allocation. */
struct allocation *allocation_at(const void *start, size_t bytes);

#endif
