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

static void reduce_in_place(const struct comm *comm, void *values, int count, MPI_Datatype type,
                            MPI_Op operation)
{
    if (!comm->watch.poll) {
        MPI_Allreduce(MPI_IN_PLACE, values, count, type, operation, comm->mpi);
        return;
    }
    MPI_Request request;
    int is_done;
    MPI_Iallreduce(MPI_IN_PLACE, values, count, type, operation, comm->mpi, &request);
    for (MPI_Test(&request, &is_done, MPI_STATUS_IGNORE); !is_done;
         MPI_Test(&request, &is_done, MPI_STATUS_IGNORE))
        comm->watch.poll(comm->watch.self);
} /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker): the test has completed it */

static enum trouble news_of(const struct comm *comm)
{
    return comm->watch.news ? comm->watch.news(comm->watch.self) : NO_TROUBLE;
}

bool comm_has_failure(const struct comm *comm)
{
    return news_of(comm) != NO_TROUBLE || comm->status->code;
}

/* The states of a rank, in the order in which they are told. */
enum { BROKEN, ALARMED, FAILED, SOUND, STATES };

/* The lowest rank in each state, or the number of ranks. */
static void find_lowest(const struct comm *comm, int lowest[STATES])
{
    const bool is_alarmed = news_of(comm) == HEARD_OF_TROUBLE;
    const int code = comm->status->code;
    for (int state = 0; state < STATES; state++)
        lowest[state] = comm->size;
    lowest[code == MACHINE_FAILED ? BROKEN : is_alarmed ? ALARMED : code ? FAILED : SOUND] = comm->rank;
    reduce_in_place(comm, lowest, STATES, MPI_INT, MPI_MIN);
}

int comm_agree(struct comm *comm)
{
    struct status *status = comm->status;
    int lowest[STATES];
    find_lowest(comm, lowest);
    if (lowest[BROKEN] == comm->size && lowest[ALARMED] < comm->size)
        find_lowest(comm, lowest); /* the alarm came from a rank that was waiting here, and can say why now */
    if (lowest[BROKEN] == comm->size && lowest[ALARMED] < comm->size && comm->rank == 0) {
        status_clear(status);
        status_fail(status, MACHINE_FAILED, "messages were lost after an earlier failure");
    }
    int root = lowest[BROKEN];
    if (root == comm->size)
        root = lowest[ALARMED] < comm->size ? 0 : lowest[FAILED];
    if (root == comm->size)
        return SUCCESS;
    if (comm->watch.forget && (lowest[BROKEN] < comm->size || lowest[ALARMED] < comm->size))
        comm->watch.forget(comm->watch.self);
    int culprit = comm->given_rank;
    MPI_Bcast(&culprit, 1, MPI_INT, root, comm->mpi);
    MPI_Bcast(&status->code, 1, MPI_INT, root, comm->mpi);
    MPI_Bcast(status->message, sizeof status->message, MPI_CHAR, root, comm->mpi);
    if (status->code == MACHINE_FAILED && lowest[BROKEN] == root &&
        (lowest[ALARMED] < comm->size || lowest[FAILED] < comm->size || lowest[SOUND] < comm->size))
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
    reduce_in_place(comm, &holds, 1, MPI_C_BOOL, MPI_LAND);
    return holds;
}

void comm_sum(struct comm *comm, double *values, int count)
{
    comm->global_sums++;
    comm->sum_seconds -= wall_seconds();
    reduce_in_place(comm, values, count, MPI_DOUBLE, MPI_SUM);
    comm->sum_seconds += wall_seconds();
}

void comm_max(const struct comm *comm, double *values, int count)
{
    reduce_in_place(comm, values, count, MPI_DOUBLE, MPI_MAX);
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
