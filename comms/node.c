#include "comms/node.h"

#include <omp.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

struct node_share node_share(const struct comm *comm)
{
    struct node_share share;
    MPI_Comm node;
    MPI_Comm_split_type(comm->mpi, MPI_COMM_TYPE_SHARED, comm->rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &share.rank);
    MPI_Comm_size(node, &share.ranks);

    cpu_set_t mask;
    CPU_ZERO(&mask);
    const bool known = sched_getaffinity(0, sizeof mask, &mask) == 0;
    int users[CPU_SETSIZE];
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        users[cpu] = CPU_ISSET(cpu, &mask) != 0;
    MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, node);
    MPI_Comm_free(&node);

    /* With OMP_PLACES the mask is that of the first thread alone. */
    share.threads = omp_get_max_threads();
    if (!known || getenv("OMP_NUM_THREADS") || omp_get_num_places() > 0)
        return share;

    double own = 1e-6; /* so that thirds add up to one */
    int used = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        own += CPU_ISSET(cpu, &mask) ? 1.0 / users[cpu] : 0;
        used += users[cpu] > 0;
    }
    share.threads = own < 1 ? 1 : (int)own;
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    if (used < online)
        status_log(
            comm->status, LOG_WARNING,
            "the ranks on this node are bound to %d of its %ld CPUs; if the others are yours, start more "
            "ranks or bind each to more cores (mpirun --bind-to none)",
            used, online);
    return share;
}
