/* Arguments of the kernels behind solvers/multigrid/aggregates.h. A restriction sums over each aggregate,
 * which a CPU does by cells (cell_kernels.c) and a GPU by teams (team_kernels.c). Each of those two files
 * fills the table for its own targets. */
#ifndef SOLVERS_MULTIGRID_AGGREGATE_KERNELS_H
#define SOLVERS_MULTIGRID_AGGREGATE_KERNELS_H

#include "lib/device/launch.h"
#include "lib/device/record_sizes.h"

/* A coarse spinor holds the coefficients of this many null vectors, in each chirality. */
enum { VECTORS_PER_SPINOR = SPINOR / 2 };

/* A cell is a set of fine items whose first lanes are all in one aggregate, and so on for each other lane.
 * Its share of a restriction is therefore a vector sum, and only those shares pass between lanes. */
struct cells {
    int *first_item, *items;     /* [cell + 1], and the lists of items that those begin */
    int *cell_of;                /* [item] */
    int *aggregate;              /* [cell][lane]; -1 where the lane takes no part */
    int *first_member, *members; /* [aggregate + 1], and the lists of cell * lanes + lane that those begin */
};

/* A team of threads (lib/device/team.h) sums over a piece of an aggregate, and each member takes one item in
 * each turn. The four teams of a warp have neighbouring aggregates, so between them they read whole runs of
 * items. With 4^4 blocks, one turn has these teams on the sites of a parity:
 *
 *     y = 3    0 0  1 1  2 2  3 3
 *     ...
 *     y = 0    0 0  1 1  2 2  3 3      x = 0 to 15
 *
 * The sum over a piece is its share. An aggregate that is in one piece needs none. */
struct teams {
    int pieces, turns;
    int *items;        /* [piece][turn][coarse site][member]; -1 for none */
    int *aggregate_at; /* [coarse site] */
    int *aggregate_of; /* [item]; only for whole aggregates */
};

/* An aggregate's number is its item on the coarse level, plus the items of a parity if it is odd. `shares`
 * has single-precision spinors: [cell][spinor] on a CPU, and [piece][aggregate][spinor] on a GPU. */
struct aggregate_args {
    struct launch launch;
    struct view fine, vectors, shares, coarse[2];
    struct cells cells;
    struct teams teams;
    int spinors, coarse_sites; /* of one parity */
    bool adding;               /* to the coarse fields */
};

/* A GPU has no `spread`. */
struct aggregate_kernels {
    struct kernel project, gather, expand, spread;
};

#endif
