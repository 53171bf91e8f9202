/* The terms of a staggered hop, and the entries of its table of neighbours. */
#ifndef DSLASH_STAGGERED_LEGS_H
#define DSLASH_STAGGERED_LEGS_H
#include "dslash/staggered/action.h"
#include "lib/fields/neighbour.h"

/* A leg is a direction, plus DIRECTIONS if it is long. */
enum { MAX_LEGS = 2 * DIRECTIONS };

INLINE int length_of_leg(int leg)
{
    return leg < DIRECTIONS ? 1 : LONG_STEP;
}

/* An entry is index << NEIGHBOUR_SHIFT plus one of these. The index is a place in the direction's halo, or
 * else an item of the other parity, which lies beyond so many edges of sub-lattices. */
enum place { IN_SAME_LANE, BEYOND_ONE_EDGE, BEYOND_TWO_EDGES, IN_HALO };

INLINE enum place place_of_entry(int entry)
{
    return (enum place)(entry & ((1 << NEIGHBOUR_SHIFT) - 1));
}

#endif
