/* The network's switches above a node. */
#ifndef COMMS_SWITCHES_H
#define COMMS_SWITCHES_H

#include "comms/neighbour_joining.h"
#include "comms/node.h"

/* From Slurm's tree topology. */
struct switch_path slurm_switches(void);

/* Collective: from the latencies between all pairs of nodes. A failure is left for the caller to agree on. */
struct switch_path measured_switches(struct comm *comm, const struct node *node);

#endif
