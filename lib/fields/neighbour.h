/* Entries of a neighbour table. */
#ifndef LIB_FIELDS_NEIGHBOUR_H
#define LIB_FIELDS_NEIGHBOUR_H

#include "lib/base/geometry.h"
#include "lib/device/target.h"

/* An entry is index << NEIGHBOUR_SHIFT with at most one flag. The index is an item of the other parity or,
 * with NEIGHBOUR_GHOST, a place in the direction's halo. */
enum { NEIGHBOUR_PERMUTED = 1, NEIGHBOUR_GHOST = 2, NEIGHBOUR_SHIFT = 2 };

/* An item's fresh neighbours are those that the items just before it have not read, as far as there
 * is room. */
enum { FRESH_NEIGHBOURS = 3 };

/* What permute() needs across a sub-lattice's edge in each direction. */
struct lane_orders {
    int32_t words[DIRECTIONS][MAX_LANES];
};

#endif
