/* A GPU's members of struct device_ops that move bytes. */
#ifndef LIB_DEVICE_CUDA_COPIES_H
#define LIB_DEVICE_CUDA_COPIES_H

#include "lib/device/cuda/gpu.h"

/* For launches over up to `max_items` items. */
struct staging staging_create(struct pool *pool, int max_items);

void gpu_clear(struct device *device, void *start, size_t bytes);
void gpu_copy(struct device *device, enum stream stream, enum copy_direction direction, void *to,
              const void *from, size_t bytes);
void gpu_transfer(struct device *device, enum copy_direction direction, void *to, const void *from,
                  size_t bytes);

#endif
