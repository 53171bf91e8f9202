#include "comms/node.h"

#include <omp.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

struct node node_open(const struct comm *comm, int pretended)
{
    struct node node = {.first_rank = comm->rank};
    if (pretended)
        MPI_Comm_split(comm->mpi, comm->rank % pretended, comm->rank, &node.mpi);
    else
        MPI_Comm_split_type(comm->mpi, MPI_COMM_TYPE_SHARED, comm->rank, MPI_INFO_NULL, &node.mpi);
    MPI_Comm_rank(node.mpi, &node.rank);
    MPI_Comm_size(node.mpi, &node.ranks);
    MPI_Bcast(&node.first_rank, 1, MPI_INT, 0, node.mpi);
    MPI_Allreduce(&(int){node.rank == 0}, &node.count, 1, MPI_INT, MPI_SUM, comm->mpi);
    MPI_Allreduce(&node.ranks, &node.block_ranks, 1, MPI_INT, MPI_MIN, comm->mpi);
    while (!comm_all(comm, node.ranks % node.block_ranks == 0))
        node.block_ranks--;
    return node;
}

void node_close(struct node *node)
{
    MPI_Comm_free(&node->mpi);
}

/* The CPUs that a rank may use. */
struct cpus {
    bool are_places; /* OpenMP binds threads to them; the list then keeps those of a core together */
    int count, list[CPU_SETSIZE];
};

/* Where OpenMP binds threads, the affinity mask is that of the first thread alone. The number of places does
 * not tell whether it does, as LLVM's runtime always has one. */
static void find_cpus(struct cpus *cpus)
{
    cpus->are_places = omp_get_proc_bind() != omp_proc_bind_false && omp_get_num_places() > 0;
    cpus->count = 0;
    cpu_set_t mask;
    CPU_ZERO(&mask);
    if (!cpus->are_places && sched_getaffinity(0, sizeof mask, &mask) == 0)
        for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
            if (CPU_ISSET(cpu, &mask))
                cpus->list[cpus->count++] = cpu;
    for (int place = 0; cpus->are_places && place < omp_get_num_places(); place++) {
        const int size = omp_get_place_num_procs(place);
        int members[size + 1];
        omp_get_place_proc_ids(place, members);
        for (int n = 0; n < size; n++) {
            if (members[n] >= CPU_SETSIZE || CPU_ISSET(members[n], &mask))
                continue;
            CPU_SET(members[n], &mask);
            cpus->list[cpus->count++] = members[n];
        }
    }
}

/* For each CPU, how many of the node's ranks may use it. */
struct users {
    int all[CPU_SETSIZE], up_to_this_rank[CPU_SETSIZE];
};

static void count_users(struct users *users, const struct cpus *cpus, const struct node *node)
{
    int own[CPU_SETSIZE] = {0};
    for (int n = 0; n < cpus->count; n++)
        own[cpus->list[n]] = 1;
    MPI_Allreduce(own, users->all, CPU_SETSIZE, MPI_INT, MPI_SUM, node->mpi);
    MPI_Scan(own, users->up_to_this_rank, CPU_SETSIZE, MPI_INT, MPI_SUM, node->mpi);
}

static int fair_share(const struct cpus *cpus, const struct users *users)
{
    double share = 1e-6; /* so that thirds add up to one */
    for (int n = 0; n < cpus->count; n++)
        share += 1.0 / users->all[cpus->list[n]];
    return share < 1 ? 1 : (int)share;
}

static void warn_of_idle_cpus(const struct users *users, const struct status *status)
{
    int used = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        used += users->all[cpu] > 0;
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    if (used < online)
        status_log(
            status, LOG_WARNING,
            "the ranks on this node are bound to %d of its %ld CPUs; if the others are yours, start more "
            "ranks or bind each to more cores (mpirun --bind-to none)",
            used, online);
}

/* OpenMP knows nothing of other ranks, and binds the threads of all that have the same places to the same
 * CPUs. Such ranks take equal parts of the list in turn, and each spreads its threads over its part. */
static void move_threads_apart(int threads, const struct cpus *cpus, const struct users *users)
{
    const int sharers = users->all[cpus->list[0]], turn = users->up_to_this_rank[cpus->list[0]] - 1;
    bool is_evenly_shared = sharers > 1;
    for (int n = 0; n < cpus->count; n++)
        is_evenly_shared &= users->all[cpus->list[n]] == sharers;
    if (!is_evenly_shared)
        return;
    const int first = cpus->count * turn / sharers, end = cpus->count * (turn + 1) / sharers;
#pragma omp parallel num_threads(threads)
    {
        cpu_set_t mask;
        CPU_ZERO(&mask);
        CPU_SET(cpus->list[first + (end - first) * omp_get_thread_num() / threads], &mask);
        sched_setaffinity(0, sizeof mask, &mask);
    }
}

int node_threads(const struct node *node, const struct status *status)
{
    struct cpus cpus;
    struct users users;
    find_cpus(&cpus);
    count_users(&users, &cpus, node);
    if (!cpus.count)
        return omp_get_max_threads();

    const char *wanted = getenv("OMP_NUM_THREADS");
    const bool is_given = wanted && *wanted;
    const int threads = is_given ? omp_get_max_threads() : fair_share(&cpus, &users);
    if (!is_given)
        warn_of_idle_cpus(&users, status);
    if (cpus.are_places)
        move_threads_apart(threads, &cpus, &users);
    return threads;
}
