/* Which item and column a GPU thread takes. Blocks with the same items are neighbours in the grid, so they
 * run together and share links through the L2 cache. */
#ifndef LIB_DEVICE_GPU_THREAD_H
#define LIB_DEVICE_GPU_THREAD_H

#include "lib/device/launch.h"

struct gpu_thread {
    int offset; /* from the launch's first item; the last block has threads beyond its count */
    int slot;
};

INLINE struct gpu_thread gpu_thread_of(const struct launch *launch, unsigned block, unsigned width,
                                       unsigned height, unsigned x, unsigned y)
{
    const unsigned groups = (unsigned)launch->columns.count / height;
    const struct gpu_thread thread = {(int)(block / groups * width + x), (int)(block % groups * height + y)};
    return thread;
}

#endif
