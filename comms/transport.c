#include "comms/transport.h"

#include "comms/halo.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* Open MPI and MPICH have it; with other libraries it is NULL. */
extern int MPIX_Query_cuda_support(void) __attribute__((weak));

/* An MPI that is given a pointer which it cannot use crashes, so that cannot be tried out. And the query
 * proves nothing: Open MPI 4 answers with how it was built, and no MPI speaks for the UCX or libfabric under
 * it. Only Cray's MPICH is sure, since it refuses to start if its switch is set and the support is missing.
 */
static bool mpi_surely_takes_device_memory(void)
{
    const char *cray_switch = getenv("MPICH_GPU_SUPPORT_ENABLED");
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(library, &(int){0});
    return cray_switch && !strcmp(cray_switch, "1") && strstr(library, "CRAY");
}

/* Collective. If not, the log says why. */
static bool may_try_direct(const struct domain *domain, bool is_asked_for)
{
    if (comm_all(&domain->comm, mpi_surely_takes_device_memory()))
        return true;
    const bool is_denied = !comm_all(&domain->comm, !MPIX_Query_cuda_support || MPIX_Query_cuda_support());
    if (is_denied)
        status_log(domain->status, is_asked_for ? LOG_WARNING : LOG_INFO,
                   "halos are staged through the host, as this MPI reports that it is not CUDA-aware");
    else if (is_asked_for)
        status_log(domain->status, LOG_INFO,
                   "testing direct halos; a crash now means that this MPI or its UCX is not CUDA-aware");
    else
        status_log(domain->status, LOG_INFO,
                   "halos are staged through the host; if this MPI and its UCX are CUDA-aware, the direct "
                   "transport is faster");
    return is_asked_for && !is_denied;
}

/* Sends faces in which no two words are alike, and adds the ghosts to a checksum. */
static uLong exchange_pattern(struct halo *halo, int columns, uint32_t *host, uLong checksum)
{
    struct domain *domain = halo->domain;
    uint32_t word = (uint32_t)checksum + 0x9e3779b9U * domain->comm.rank;

    for (int direction = 0; direction < DIRECTIONS && !domain->status->code; direction++) {
        const size_t bytes = halo->faces[direction].column_bytes * columns;
        for (size_t n = 0; n < bytes / sizeof *host; n++)
            host[n] = word++;
        if (bytes)
            device_transfer(&domain->device, TO_DEVICE, halo->faces[direction].packed, host, bytes);
    }
    halo_exchange(halo, columns);
    for (int direction = 0; direction < DIRECTIONS && !domain->status->code; direction++) {
        const size_t bytes = halo->faces[direction].column_bytes * columns;
        if (bytes)
            device_transfer(&domain->device, TO_HOST, host, halo->faces[direction].ghosts, bytes);
        checksum = crc32_z(checksum, (const Bytef *)host, bytes);
    }
    return checksum;
}

/* MPI picks its protocol by a message's size, and may go wrong only when a buffer is used again. */
static uLong checksum_of_halos(struct domain *domain, const struct layout *layout, enum transport transport)
{
    enum { WORDS = 6 };
    const struct stencil *stencil = layout_stencil(layout, SINGLE);
    struct pool scratch = {.device = &domain->device};
    struct halo halo;
    uLong checksum = 0;
    domain->transport = transport;
    halo_create(&halo, &scratch, domain, stencil, WORDS, sizeof(uint32_t), MAX_COLUMNS);
    uint32_t *host =
        pool_take(&scratch, HOST_MEMORY,
                  (size_t)stencil->face_first[DIRECTIONS] / 2 * WORDS * MAX_COLUMNS * sizeof *host);
    if (!comm_agree(&domain->comm))
        for (int use = 0; use < 2; use++) {
            checksum = exchange_pattern(&halo, 1, host, checksum);
            checksum = exchange_pattern(&halo, MAX_COLUMNS, host, checksum);
        }
    halo_destroy(&halo);
    pool_release(&scratch);
    return checksum;
}

int transport_choose(struct domain *domain, const struct layout *layout, enum transport wanted)
{
    const bool has_halos = layout_stencil(layout, SINGLE)->face_first[DIRECTIONS] > 0;
    domain->transport = device_is_gpu(&domain->device) ? TRANSPORT_STAGED : TRANSPORT_DIRECT;
    const bool has_choice = device_is_gpu(&domain->device) && has_halos && wanted != TRANSPORT_STAGED;
    if (comm_agree(&domain->comm) || !has_choice || domain->device.dry)
        return domain->status->code;

    if (!may_try_direct(domain, wanted == TRANSPORT_DIRECT))
        return SUCCESS;
    const uLong staged = checksum_of_halos(domain, layout, TRANSPORT_STAGED);
    if (!comm_all(&domain->comm, checksum_of_halos(domain, layout, TRANSPORT_DIRECT) == staged)) {
        domain->transport = TRANSPORT_STAGED;
        if (!comm_agree(&domain->comm))
            status_log(domain->status, LOG_WARNING,
                       "halos are staged through the host, as CUDA-aware MPI delivered wrong data in a test");
    }
    return comm_agree(&domain->comm);
}
