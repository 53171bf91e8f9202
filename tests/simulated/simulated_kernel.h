/* Entry points on the simulated device. Part of lib/kernel.h. */
#ifndef SIMULATED_KERNEL_H
#define SIMULATED_KERNEL_H

#include "tests/simulated/control.h"

#define ENTRY_POINT(entry, body, type, sum_count)                                             \
    static void entry##_thread(const struct launch *launch, int item, int slot, double *sums) \
    {                                                                                         \
        body((const type *)launch, (struct work){item, slot, slot + 1, sums});                \
    }                                                                                         \
    static const struct simulated_kernel entry[] = {                                          \
        {entry##_thread, sizeof(type), sum_count, MAX_BLOCK_THREADS(STORAGE_BITS == 64)}};

#endif
