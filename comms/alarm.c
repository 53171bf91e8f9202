#include "comms/alarm.h"

void alarm_open(struct alarm *alarm, const struct comm *comm)
{
    *alarm = (struct alarm){.rank = comm->rank, .size = comm->size};
    MPI_Comm_dup(comm->mpi, &alarm->mpi);
}

void alarm_raise(struct alarm *alarm)
{
    alarm->has_rung = true;
    for (int rank = 0; rank < alarm->size; rank++) {
        if (rank == alarm->rank)
            continue;
        MPI_Request request;
        MPI_Isend(NULL, 0, MPI_BYTE, rank, 0, alarm->mpi, &request);
        MPI_Request_free(&request);
    } /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker): a freed request needs no wait */
}

bool alarm_has_rung(struct alarm *alarm)
{
    int has_come;
    MPI_Status message;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, alarm->mpi, &has_come, &message);
    if (has_come)
        MPI_Recv(NULL, 0, MPI_BYTE, message.MPI_SOURCE, 0, alarm->mpi, MPI_STATUS_IGNORE);
    alarm->has_rung |= has_come;
    return alarm->has_rung;
}

/* After an alarm the communicator is kept: a later one might take its place, and get messages that are still
 * on their way. */
void alarm_close(struct alarm *alarm)
{
    if (alarm->size && !alarm_has_rung(alarm))
        MPI_Comm_free(&alarm->mpi);
    alarm->size = 0;
}
