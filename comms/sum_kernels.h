/* Arguments of the kernel behind comms/sums.h. */
#ifndef COMMS_SUM_KERNELS_H
#define COMMS_SUM_KERNELS_H

#include "lib/device/launch.h"

/* total[item] = the sum of parts[rank][item], from rank 0 on. */
struct add_ranks_args {
    struct launch launch;
    double *total;
    const double *parts;
    int ranks;
};

struct sum_kernels {
    struct kernel add_ranks;
};

#endif
