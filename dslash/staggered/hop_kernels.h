/* Arguments of the staggered hop's kernels. An instance has the precision of the links. Its fields have that
 * of its arithmetic, so they are single where the links have 16 bits. */
#ifndef DSLASH_STAGGERED_HOP_KERNELS_H
#define DSLASH_STAGGERED_HOP_KERNELS_H
#include "dslash/staggered/legs.h"
#include "dslash/staggered/link_format.h"

/* out = of_hop D in + of_addend addend + of_x x, with the sums of struct hop. Items of the launch are visits.
 */
struct staggered_hop_args {
    struct launch launch;
    struct view out, in, addend, x, probe;
    double of_hop, of_addend, of_x[MAX_COLUMNS];
    bool sums_out_x;
    struct view ghosts[DIRECTIONS];
    struct stored_links fat, naik;
    int legs;                                      /* 0 without `in` */
    const int *item, *neighbour;                   /* see struct long_stencil */
    const struct lane_orders *orders, *far_orders; /* host memory; a GPU has no lanes */
};

/* Items of the launch are the ghosts of all faces. */
struct staggered_pack_args {
    struct launch launch;
    struct view in, faces[DIRECTIONS];
    int face_first[DIRECTIONS + 1];
    const int *face_source;
    const struct lane_orders *orders, *far_orders;
};

/* Columns of the launch are directions. */
struct staggered_narrow_args {
    struct launch launch;
    struct view from;
    struct stored_links to;
};

struct staggered_hop_kernels {
    struct kernel hop, pack, narrow_links;
};

#endif
