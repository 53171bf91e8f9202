/* The neighbours of a staggered hop: one site away and, with long links, three. It has the lanes and the
 * items of the layout, so its fields are ordinary ones.
 *
 * Its interior is smaller than the layout's, so it visits the items in an order of its own. Neighbours and
 * links are stored by visit. A face holds a slice for each site of the depth, the nearest first. */
#ifndef DSLASH_STAGGERED_LONG_STENCIL_H
#define DSLASH_STAGGERED_LONG_STENCIL_H
#include "dslash/staggered/legs.h"
#include "lib/fields/layout.h"

struct long_stencil {
    /* Its `neighbour` is by [leg][visit], `interior` counts visits, and it has no `site` and no `fresh`.
     * Entries are those of dslash/staggered/legs.h. */
    struct stencil stencil;
    int *item[2];                  /* [parity][visit] */
    struct lane_orders far_orders; /* across two edges */
    int legs;
};

/* `depth` is 1 or LONG_STEP, and no split direction of the box is thinner. As with items, a visit in single
 * precision is two consecutive ones in double, if there are lanes. NULL after any failure. */
const struct long_stencil *long_stencil_of(struct pool *pool, const struct layout *layout,
                                           enum precision precision, int depth);

#endif
