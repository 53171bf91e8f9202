/* The ranks that share this rank's node. */
#ifndef COMMS_NODE_H
#define COMMS_NODE_H

#include "comms/comm.h"

struct node {
    MPI_Comm mpi;
    int rank, ranks; /* on this node */
    int first_rank;  /* in the job; it names the node */
    int count;       /* of the job's nodes */
    int block_ranks; /* the largest number that divides every node's ranks */
};

/* Collective. For tests, `pretended` may give a number of nodes to deal the ranks out to in turn. */
struct node node_open(const struct comm *comm, int pretended);
void node_close(struct node *node);

/* Collective. Unless OMP_NUM_THREADS says otherwise, each CPU is shared among the ranks that may run on it,
 * since threads that outnumber the CPUs spin against each other. Warns of CPUs that no rank may use. Where
 * OpenMP binds the threads of several ranks to the same CPUs, it moves each rank's to its own share. */
int node_threads(const struct node *node, const struct status *status);

#endif
