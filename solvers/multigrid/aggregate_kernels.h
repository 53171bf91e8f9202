/* Arguments of the kernels behind solvers/multigrid/aggregates.h. */
#ifndef SOLVERS_MULTIGRID_AGGREGATE_KERNELS_H
#define SOLVERS_MULTIGRID_AGGREGATE_KERNELS_H

#include "lib/device/launch.h"

/* A cell is a set of fine items whose first lanes are all in one aggregate, and so on for each other lane.
 * Its share of a restriction is therefore a vector sum, and only those shares pass between lanes. An
 * aggregate's number is its item on the coarse level, plus the items of a parity if it is odd. */
struct cells {
    int *first_item, *items;     /* [cell + 1], and the lists of items that those begin */
    int *cell_of;                /* [item] */
    int *aggregate;              /* [cell][lane]; -1 where the lane takes no part */
    int *first_member, *members; /* [aggregate + 1], and the lists of cell * lanes + lane that those begin */
};

/* `shares` has a single-precision spinor for each cell and each of a coarse site's spinors. */
struct aggregate_args {
    struct launch launch;
    struct view fine, vectors, shares, coarse[2];
    struct cells cells;
    int spinors, coarse_sites; /* of one parity */
    bool adding;               /* to the coarse fields */
};

struct aggregate_kernels {
    struct kernel project, gather, spread, expand;
};

#endif
