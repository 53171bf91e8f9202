/* The kernel behind dslash/mobius/walls.h, which exists in double precision only. */
#ifndef DSLASH_MOBIUS_WALLS_KERNELS_H
#define DSLASH_MOBIUS_WALLS_KERNELS_H

#include "lib/device/launch.h"

/* A slice whose spins count as zero, or no gamma matrix. */
enum { NO_SLICE = -1, NO_GAMMA = -1 };

/* Items are those of the stencil. Slice `to` of out = gamma_mu (P+ in_upper + P- in_lower). */
struct move_spins_args {
    struct launch launch;
    struct view out, in;
    int out_slices, in_slices; /* 1 in four dimensions */
    int to, upper, lower;
    int mu;
};

struct walls_kernels {
    struct kernel move_spins;
};

#endif
