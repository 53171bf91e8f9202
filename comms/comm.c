#include "comms/comm.h"

#include "lib/device/pool.h"

#include <assert.h>
#include <string.h>

void comm_open(struct comm *comm, MPI_Comm mpi, struct status *status)
{
    *comm = (struct comm){.status = status};
    MPI_Comm_dup(mpi, &comm->mpi);
    MPI_Comm_rank(comm->mpi, &comm->rank);
    MPI_Comm_size(comm->mpi, &comm->size);
    comm->given_rank = comm->rank;
}

void comm_renumber(struct comm *comm, int rank)
{
    MPI_Comm old = comm->mpi;
    MPI_Comm_split(old, 0, rank, &comm->mpi);
    MPI_Comm_free(&old);
    MPI_Comm_rank(comm->mpi, &comm->rank);
}

void comm_close(struct comm *comm)
{
    if (comm->size)
        MPI_Comm_free(&comm->mpi);
    comm->size = 0;
}

int comm_agree(struct comm *comm)
{
    struct status *status = comm->status;
    enum { BROKEN, FAILED, SOUND };
    int lowest[3] = {comm->size, comm->size, comm->size};
    lowest[status->code == MACHINE_FAILED ? BROKEN : status->code ? FAILED : SOUND] = comm->rank;
    MPI_Allreduce(MPI_IN_PLACE, lowest, 3, MPI_INT, MPI_MIN, comm->mpi);
    const int root = lowest[BROKEN] < comm->size ? lowest[BROKEN] : lowest[FAILED];
    if (root == comm->size)
        return SUCCESS;
    int culprit = comm->given_rank;
    MPI_Bcast(&culprit, 1, MPI_INT, root, comm->mpi);
    MPI_Bcast(&status->code, 1, MPI_INT, root, comm->mpi);
    MPI_Bcast(status->message, sizeof status->message, MPI_CHAR, root, comm->mpi);
    if (status->code == MACHINE_FAILED && (lowest[FAILED] < comm->size || lowest[SOUND] < comm->size))
        status_locate(status, "rank %d", culprit);
    return status->code;
}

int comm_agree_on(struct comm *comm, const char *what, const double *values, int count)
{
    double first[64];
    assert(count <= COUNT_OF(first));
    if (comm_agree(comm))
        return comm->status->code;
    memcpy(first, values, count * sizeof *first);
    comm_broadcast(comm, first, count * sizeof *first);
    bool same = true;
    for (int n = 0; n < count; n++)
        same &= first[n] == values[n];
    return comm_all(comm, same) ? SUCCESS
                                : status_fail(comm->status, BAD_INPUT, "the ranks differ in %s", what);
}

bool comm_all(const struct comm *comm, bool holds)
{
    MPI_Allreduce(MPI_IN_PLACE, &holds, 1, MPI_C_BOOL, MPI_LAND, comm->mpi);
    return holds;
}

void comm_sum(struct comm *comm, double *values, int count)
{
    comm->global_sums++;
    comm->sum_seconds -= wall_seconds();
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, comm->mpi);
    comm->sum_seconds += wall_seconds();
}

void comm_max(const struct comm *comm, double *values, int count)
{
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_MAX, comm->mpi);
}

void comm_broadcast(const struct comm *comm, void *data, size_t bytes)
{
    MPI_Bcast(data, (int)bytes, MPI_BYTE, 0, comm->mpi);
}

int comm_share_text(struct comm *comm, char **text, size_t *size)
{
    if (comm_agree(comm))
        return comm->status->code;
    comm_broadcast(comm, size, sizeof *size);
    if (comm->rank)
        *text = allocate_handle(comm->status, *size + 1);
    if (!comm_agree(comm))
        comm_broadcast(comm, *text, *size);
    return comm->status->code;
}
