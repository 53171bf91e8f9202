/* One rank's part in a job: its box of the lattice, its device, and the way to the others. */
#ifndef COMMS_DOMAIN_H
#define COMMS_DOMAIN_H

#include "comms/activity.h"
#include "comms/gpu_sharing.h"
#include "comms/grid.h"
#include "comms/placement.h"

enum transport { TRANSPORT_AUTO, TRANSPORT_STAGED, TRANSPORT_DIRECT }; /* comms/transport.h */
enum overlap { OVERLAP_AUTO, OVERLAP_ON, OVERLAP_OFF };                /* comms/overlap.h */

/* It points into itself, so it must not move. */
struct domain {
    struct status *status;
    struct comm comm;
    struct geometry geometry;
    struct device device;
    struct tenants tenants;
    int nodes;
    enum transport transport;
    enum overlap overlap;
    double peak_with_multigrid;   /* 0, or the bytes that a dry run has found for that, where kernels work */
    struct activity set_ups;      /* what solvers have spent on theirs */
    bool asks_to_cancel, cancels; /* domain_sum sets the second on all ranks, once any has set the first */
};

struct domain_options {
    struct grid_request grid;
    const char *backend; /* "auto" or NULL, "cpu", or the name of a target, which must then run */
    bool dry;
    int planned_ranks; /* 0, or a dry run is that of the first of so many, with grid.per_node of them on a
                          node */
    int threads;       /* 0: this rank's share of its node */
    enum overlap overlap;
    enum placement placement;
    int pretended_nodes;    /* for tests: see node_open */
    const int *coordinates; /* NULL, or this rank's in the grid, in place of a placement */
    const int *gpu;         /* NULL, or the ordinal of this rank's GPU */
};

/* Collective. Close the domain even if this fails. */
int domain_open(struct domain *domain, MPI_Comm mpi, const struct domain_options *options,
                struct status *status);
void domain_close(struct domain *domain);

/* Collective: waits for the device, then makes `count` sets of sums global, in one message. That also carries
 * any rank's failure, which all ranks then return. */
int domain_sum(struct domain *domain, struct sums *sums, int count);

/* This rank's so far, without `set_ups`. */
struct activity domain_activity(const struct domain *domain);

#endif
