/* Arguments of the kernels behind comms/sums.h. */
#ifndef COMMS_SUM_KERNELS_H
#define COMMS_SUM_KERNELS_H

#include "lib/device/launch.h"

/* place_part:  own_part[item] = values[item]
 * add_ranks:   values[item] = the sum of parts[rank][item] from rank 0 on, and own_part[item] = 0 again */
struct rank_sum_args {
    struct launch launch;
    double *values, *own_part;
    const double *parts;
    int ranks;
};

struct sum_kernels {
    struct kernel place_part, add_ranks;
};

#endif
