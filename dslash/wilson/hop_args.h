/* The arguments of the hop's kernels, for which struct hop in dslash/fermion.h gives the formula. */
#ifndef DSLASH_WILSON_HOP_ARGS_H
#define DSLASH_WILSON_HOP_ARGS_H

#include "dslash/wilson/link_format.h"
#include "lib/fields/neighbour.h"

/* H + i twist gamma5, where H is `blocks` (a column for each chirality) or, without them, `diagonal`. */
struct site_factor {
    struct view blocks;
    double diagonal, twist;
};

enum { MAX_FACTORS = 2 };

/* What goes with a projector. A GPU would else work these addresses out in each thread. */
struct leg {
    const int *neighbour; /* [item] */
    void *link;           /* the direction's column of the links */
    struct view ghosts;
};

struct hop_args {
    struct launch launch;
    struct view out, in, addend, x, probe;
    struct view ghosts[DIRECTIONS];
    struct link_field links;
    int items; /* of the stencil */
    const int *neighbour, *fresh;
    const struct lane_orders *orders; /* host memory; a GPU has no lanes */
    int adjoint;                      /* 0 or 1 */
    bool streaming;                   /* `out` is too large to stay in a cache */
    int factors;
    bool factors_on_x; /* else on the sum */
    struct site_factor factor[MAX_FACTORS];
    bool negated;                /* the result */
    int direction;               /* for one_direction, as is the next */
    const int *needed;           /* see struct hop */
    struct leg legs[DIRECTIONS]; /* by projector, on a GPU */
};

/* What an entry point of the hop may meet. The code for the rest is left out when it is compiled. */
struct scope {
    bool ghosts;
    bool rare_cases; /* whole links, and a hop without `in` */
};

/* Which of the spinors that share an item's links is hopped. */
struct strand {
    int slot;
    bool is_slice;       /* of a fifth dimension; a constant */
    int record, records; /* of the site: see struct space */
};

INLINE struct strand column_strand(int slot)
{
    const struct strand strand = {.slot = slot, .is_slice = false, .record = 0, .records = 1};
    return strand;
}

/* The item of a field, or the ghost, that a table entry names. */
INLINE int place_of(int entry, struct strand strand)
{
    return (entry >> NEIGHBOUR_SHIFT) * strand.records + strand.record;
}

#endif
