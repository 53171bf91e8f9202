/* Arguments of the kernels behind solvers/schwarz/schwarz.h. */
#ifndef SOLVERS_SCHWARZ_SCHWARZ_KERNELS_H
#define SOLVERS_SCHWARZ_SCHWARZ_KERNELS_H

#include "lib/device/launch.h"

/* With t = S r and alpha = t^+ r / t^+ t in each block:  x += alpha r;  r -= alpha t.
 * An item is a vector of blocks in one column, and slots are not used: all sums of a block are
 * one thread's. */
struct minimise_args {
    struct launch launch;
    struct columns columns;
    struct view x, r, t;
    int vectors, sites;             /* of blocks, and of a block's parity */
    int vector_stride, site_stride; /* in items */
    bool last;                      /* r is not needed again */
};

struct schwarz_kernels {
    struct kernel minimise;
};

#endif
