/* Finds the network's switches from the latencies between its nodes. */
#ifndef COMMS_NEIGHBOUR_JOINING_H
#define COMMS_NEIGHBOUR_JOINING_H

#include "lib/base/status.h"

/* The switches above a node: their names from the top down, each followed by a dot. Empty if they are
 * unknown. */
struct switch_path {
    char text[112];
};

/* A path for each node, from a symmetric matrix of latencies, which it overwrites. Neighbour joining (Saitou
 * and Nei, 1987) makes a binary tree, and the links that noise alone could have made are dropped from that.
 */
int join_neighbours(struct switch_path *paths, double *latency, int nodes, struct status *status);

#endif
