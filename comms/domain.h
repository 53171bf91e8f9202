/* One rank's part in a job: its box of the lattice, its device, and the way to the others. */
#ifndef COMMS_DOMAIN_H
#define COMMS_DOMAIN_H

#include "comms/activity.h"
#include "comms/gpu_sharing.h"
#include "comms/grid.h"
#include "comms/nccl.h"
#include "comms/placement.h"
#include "lib/device/pool.h"

enum transport { TRANSPORT_AUTO, TRANSPORT_STAGED, TRANSPORT_DIRECT, TRANSPORT_NCCL }; /* comms/transport.h */
enum overlap { OVERLAP_AUTO, OVERLAP_ON, OVERLAP_OFF };                                /* comms/overlap.h */

/* The most numbers that one message adds up. */
enum { MAX_SUMMED = 64 * MAX_COLUMNS };

/* For comms/sums.h. */
struct sum_buffers {
    struct scalars for_host;   /* what domain_begin_sum gives out */
    double *message;           /* pinned: a flag, and then the numbers */
    double *spread, *gathered; /* on a GPU, by rank: zeros but for this one's numbers, and those of all */
};

/* It points into itself, so it must not move. */
struct domain {
    struct status *status;
    struct comm comm;
    struct geometry geometry;
    struct device device;
    struct tenants tenants;
    int nodes;
    enum transport transport;
    struct nccl nccl; /* open if that is the transport */
    enum overlap overlap;
    bool avoids_graphs;
    int look_period; /* for tests: 0, or the iterations after which the host looks at a GPU's solver */
    struct pool pool;
    struct sum_buffers sums;
    double peak_with_multigrid;   /* 0, or the bytes that a dry run has found for that, where kernels work */
    struct activity set_ups;      /* what solvers have spent on theirs */
    bool asks_to_cancel, cancels; /* comms/sums.h sets the second on all ranks, once any has set the first */
};

struct domain_options {
    struct grid_request grid;
    const char *backend; /* "auto" or NULL, "cpu", or the name of a target, which must then run */
    bool dry;
    int planned_ranks; /* 0, or a dry run is that of the first of so many, with grid.per_node of them on a
                          node */
    int threads;       /* 0: this rank's share of its node */
    enum overlap overlap;
    bool avoids_graphs;
    enum placement placement;
    int pretended_nodes;    /* for tests: see node_open */
    const int *coordinates; /* NULL, or this rank's in the grid, in place of a placement */
    const int *gpu;         /* NULL, or the ordinal of this rank's GPU */
};

/* Collective. Close the domain even if this fails. */
int domain_open(struct domain *domain, MPI_Comm mpi, const struct domain_options *options,
                struct status *status);
void domain_close(struct domain *domain);

/* Whether halos and sums need no host, so that a GPU's work can be queued far ahead. */
bool domain_queues_messages(const struct domain *domain);

/* This rank's so far, without `set_ups`. */
struct activity domain_activity(const struct domain *domain);

#endif
