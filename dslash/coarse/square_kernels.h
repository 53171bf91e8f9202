/* Arguments of the kernels behind dslash/coarse/squares.h. */
#ifndef DSLASH_COARSE_SQUARE_KERNELS_H
#define DSLASH_COARSE_SQUARE_KERNELS_H

#include "lib/device/launch.h"
#include "lib/device/record_sizes.h"

/* The rows that a Gram matrix has in each spinor. */
enum { CHIRAL_ROWS = SPINOR / 2 };

/* A matrix's width is its rows in each spinor: 12, or 6 where each chirality has a matrix of its own. Items
 * are those of the field. A set is `width` columns, and a slot is one of those. */
struct square_args {
    struct launch launch;
    struct view from, to;
    int sites, spinors;
    int row; /* of the pivot, or of the 1 in the first unit column */
};

struct square_kernels {
    struct kernel unit_columns, eliminate, lift_diagonal, cholesky;
};

#endif
