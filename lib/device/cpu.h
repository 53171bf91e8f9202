/* The CPU as a device: OpenMP threads share out fixed chunks of items. */
#ifndef LIB_DEVICE_CPU_H
#define LIB_DEVICE_CPU_H

#include "lib/device/device.h"

/* Expects the members above `name` to be set. No launch that sums may have over `max_items` items. */
int cpu_open(struct device *device, int max_items);

#endif
