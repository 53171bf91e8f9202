/* Arguments of the kernels behind solvers/schwarz/schwarz.h. */
#ifndef SOLVERS_SCHWARZ_SCHWARZ_KERNELS_H
#define SOLVERS_SCHWARZ_SCHWARZ_KERNELS_H

#include "lib/device/launch.h"

/* With t = S r and alpha = t^+ r / t^+ t in each block:  x += alpha r;  r -= alpha t.
 *
 * A CPU does that in `minimise`, while a block is in its cache. An item there is a vector of blocks in one
 * column, and the launch's slots are not used.
 *
 * On a GPU items and slots are the fields' own. In `block_products` each team (lib/device/team.h) leaves its
 * share of the two products, and in `minimise` each adds up the shares of its block. */
struct minimise_args {
    struct launch launch;
    struct columns columns; /* for a CPU */
    struct view x, r, t;
    struct view shares; /* for a GPU: a record for each team */
    int sites;          /* of a block's parity; a multiple of TEAM, since its extents are even */
    bool last;          /* r is not needed again */
};

/* Two complex numbers in single precision: t^+ r and t^+ t. */
enum { SHARE_RECORD = 2 };

struct schwarz_kernels {
    struct kernel minimise, block_products;
};

#endif
