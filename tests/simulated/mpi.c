/* Makes any MPI a CUDA-aware one for the simulated device, through MPI's profiling interface. Like the real
 * thing it reads and writes device memory when it likes, and knows nothing of streams. */
#include "tests/simulated/control.h"
#include "tests/simulated/memory.h"
#include "tests/simulated/streams.h"

#include <mpi.h>
#include <stdio.h>

enum { LARGE_MESSAGE = 1024, PATIENT_TESTS = 10000 };

/* Until MPI_Waitall. */
static unsigned char *latest_large_receive;

int MPIX_Query_cuda_support(void);

int MPIX_Query_cuda_support(void)
{
    return simulated.mpi != UNAWARE_MPI;
}

int MPI_Get_library_version(char *version, int *resultlen)
{
    if (!simulated.is_cray_mpi)
        return PMPI_Get_library_version(version, resultlen);
    *resultlen = sprintf(version, "MPI VERSION    : CRAY MPICH");
    return MPI_SUCCESS;
}

static void *reached(const void *buffer)
{
    return simulated.mpi == UNAWARE_MPI || simulated.mpi == BOASTING_MPI ? (void *)buffer
                                                                         : simulated_reach(buffer);
}

int MPI_Recv_init(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                  MPI_Request *request)
{
    if (simulated.mpi == FAULTY_MPI && count > LARGE_MESSAGE && simulated_is_device_memory(buf, count))
        latest_large_receive = (unsigned char *)reached(buf) + count;
    return PMPI_Recv_init(reached(buf), count, datatype, source, tag, comm, request);
}

int MPI_Send_init(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                  MPI_Request *request)
{
    return PMPI_Send_init(reached(buf), count, datatype, dest, tag, comm, request);
}

int MPI_Waitall(int count, MPI_Request array_of_requests[], MPI_Status *array_of_statuses)
{
    const int code = PMPI_Waitall(count, array_of_requests, array_of_statuses);
    if (latest_large_receive)
        *latest_large_receive ^= 1;
    latest_large_receive = NULL;
    return code;
}

/* Other ranks may be waiting for messages that this one has queued, which a GPU would have sent by now. */
int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    static int fruitless;
    const int code = PMPI_Test(request, flag, status);
    fruitless = *flag ? 0 : fruitless + 1;
    if (fruitless > PATIENT_TESTS)
        streams_move_messages();
    return code;
}
