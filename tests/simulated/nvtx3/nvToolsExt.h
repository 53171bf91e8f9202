/* The part of NVTX that lib/device/cuda.c uses, for the simulated device. */
#ifndef SIMULATED_NVTOOLSEXT_H
#define SIMULATED_NVTOOLSEXT_H

int nvtxRangePushA(const char *name);
int nvtxRangePop(void);

#endif
