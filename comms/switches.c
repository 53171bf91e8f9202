#include "comms/switches.h"

#include "lib/device/pool.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PINGS = 16 };

/* The variable ends with the node's own name. */
struct switch_path slurm_switches(void)
{
    struct switch_path path = {""};
    const char *address = getenv("SLURM_TOPOLOGY_ADDR"), *last_dot = address ? strrchr(address, '.') : NULL;
    if (last_dot)
        snprintf(path.text, sizeof path.text, "%.*s", (int)(last_dot + 1 - address), address);
    return path;
}

/* The least of several, as the first also opens the connection and any may be disturbed. */
static double round_trip(MPI_Comm leaders, int self, int partner)
{
    double least = INFINITY;
    for (int ping = 0; ping < PINGS; ping++) {
        const double start = wall_seconds();
        if (self > partner)
            MPI_Recv(NULL, 0, MPI_BYTE, partner, 0, leaders, MPI_STATUS_IGNORE);
        MPI_Send(NULL, 0, MPI_BYTE, partner, 0, leaders);
        if (self < partner)
            MPI_Recv(NULL, 0, MPI_BYTE, partner, 0, leaders, MPI_STATUS_IGNORE);
        least = fmin(least, wall_seconds() - start);
    }
    return least;
}

/* Round r pairs the nodes whose numbers add up to r. The lower of a pair has the true time, and the first
 * node's row of `latency` is where the others' rows go too. */
static void measure_and_join(struct switch_path *paths, double *latency, MPI_Comm leaders,
                             struct status *status)
{
    int self, nodes;
    MPI_Comm_rank(leaders, &self);
    MPI_Comm_size(leaders, &nodes);
    for (int round = 0; round < nodes; round++) {
        const int partner = (round - self + nodes) % nodes;
        latency[partner] = partner == self ? 0 : round_trip(leaders, self, partner);
    }
    MPI_Gather(self ? latency : MPI_IN_PLACE, nodes, MPI_DOUBLE, latency, nodes, MPI_DOUBLE, 0, leaders);
    if (self == 0) {
        for (size_t i = 0; i < (size_t)nodes; i++)
            for (size_t j = 0; j < i; j++)
                latency[i * nodes + j] = latency[j * nodes + i];
        join_neighbours(paths, latency, nodes, status);
    }
    MPI_Scatter(paths, sizeof *paths, MPI_BYTE, self ? paths : MPI_IN_PLACE, sizeof *paths, MPI_BYTE, 0,
                leaders);
}

struct switch_path measured_switches(struct comm *comm, const struct node *node)
{
    struct switch_path own = {""};
    const size_t rows = comm->rank ? 1 : node->count;
    double *latency = allocate_handle(comm->status, rows * node->count * sizeof *latency);
    struct switch_path *paths = allocate_handle(comm->status, rows * sizeof *paths);
    if (!comm_agree(comm) && latency && paths) {
        MPI_Comm leaders;
        MPI_Comm_split(comm->mpi, node->rank ? MPI_UNDEFINED : 0, comm->rank, &leaders);
        if (node->rank == 0) {
            measure_and_join(paths, latency, leaders, comm->status);
            MPI_Comm_free(&leaders);
        }
        own = *paths;
        MPI_Bcast(&own, sizeof own, MPI_BYTE, 0, node->mpi);
    }
    free(latency);
    free(paths);
    return own;
}
