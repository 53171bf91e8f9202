/* A rank's share of its node. */
#ifndef COMMS_NODE_H
#define COMMS_NODE_H

#include "comms/comm.h"

struct node_share {
    int rank, ranks; /* on this node */
    int threads;
};

/* Collective. Unless OpenMP's environment says otherwise, each CPU is shared among the ranks that may run on
 * it, since threads that outnumber the CPUs spin against each other. Warns of CPUs that no rank may use. */
struct node_share node_share(const struct comm *comm);

#endif
