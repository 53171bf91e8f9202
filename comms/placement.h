/* Which rank takes which box: a node holds a block of the grid, and the nodes under a switch lie together. */
#ifndef COMMS_PLACEMENT_H
#define COMMS_PLACEMENT_H

#include "comms/node.h"
#include "lib/base/geometry.h"

enum placement { PLACEMENT_AUTO, PLACEMENT_IN_ORDER, PLACEMENT_LATENCY };

/* Where a rank is in the network: its switches from the top down and then its node, each followed by
 * a dot. */
struct address {
    char path[124];
    int rank;
};

/* place[rank] = the number of its box, x fastest. Rank 0 gets box 0. Sorts the addresses, of which the grid
 * says how many there are. Each node must have a multiple of the block's ranks. */
void place_ranks(int *place, struct address *addresses, const struct geometry *geometry);

/* Collective. Renumbers the ranks of `comm`, so that each has the number of its box. */
int comm_place(struct comm *comm, const struct node *node, const struct geometry *geometry,
               enum placement placement);

#endif
