/* A GPU's members of struct device_ops that keep runs of work as CUDA graphs. */
#ifndef LIB_DEVICE_CUDA_GRAPHS_H
#define LIB_DEVICE_CUDA_GRAPHS_H

#include "lib/device/cuda/gpu.h"

void gpu_begin_run(struct device *device, const struct run_key *key);
void gpu_end_run(struct device *device);
void gpu_forget_runs(struct device *device);

#endif
