/* A GPU as a device. In a build without CUDA, lib/device/no_cuda.c defines these, and finds no GPU. */
#ifndef LIB_DEVICE_CUDA_H
#define LIB_DEVICE_CUDA_H

#include "lib/device/device.h"

/* Expects the members above `name` to be set. No launch that sums may have over `max_items` items. A dry run
 * needs no GPU: its ordinal may be -1. */
int cuda_open(struct device *device, int ordinal, int max_items);

/* Of an open GPU. */
int cuda_ordinal(const struct device *device);

/* 0 if there is no usable GPU, and then *reason says why. */
int cuda_device_count(const char **reason);

struct gpu_identity {
    char uuid[16];
    unsigned pci_domain, pci_bus, pci_device;
};

/* All zero if the GPU does not answer; opening it then says why. */
struct gpu_identity cuda_identify(int ordinal);

/* Makes the GPU the thread's current one, with a context; false if it cannot. */
bool cuda_select(int ordinal);

/* Destroys that context again. */
void cuda_deselect(void);

/* Bytes, on an open GPU. */
double cuda_free_memory(struct device *device);

#endif
