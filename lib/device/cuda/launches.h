/* A GPU's members of struct device_ops that launch kernels, and time them. */
#ifndef LIB_DEVICE_CUDA_LAUNCHES_H
#define LIB_DEVICE_CUDA_LAUNCHES_H

#include "lib/device/cuda/gpu.h"

void gpu_launch(struct device *device, const struct kernel *kernel, struct launch *arguments,
                const struct launch_options *options);
void gpu_clock_stall(struct device *device, bool begins);

/* Also reads the clocks of the work that it has waited for. */
void gpu_wait(struct device *device, enum stream stream);

#endif
