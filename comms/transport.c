#include "comms/transport.h"

#include "comms/halo.h"
#include "comms/sums.h"
#include "lib/device/scalars.h"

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

/* Collective. NCCL connects ranks at their first message of a kind, and that would hang if one of them had
 * failed. So sums of all sizes go first. The last recurs until it is a graph, of which not every build of
 * NCCL can be a part. Returns whether they are right. */
static bool sums_are_right(struct domain *domain)
{
    static const int widths[] = {1, 4, MAX_COLUMNS, MAX_COLUMNS, MAX_COLUMNS, MAX_COLUMNS, MAX_COLUMNS};
    struct device *device = &domain->device;
    struct pool scratch = {.device = device};
    struct scalars table = scalars_create(&scratch, MAX_SUMMED / MAX_COLUMNS, MAX_COLUMNS);
    const double own = domain->comm.rank + 1, total = domain->comm.size * (domain->comm.size + 1.0) / 2;
    bool are_right = true;
    for (int n = 0; n < COUNT_OF(widths) && !comm_agree(&domain->comm); n++) {
        const struct columns columns = first_columns(widths[n]);
        double found = 0;
        table.stride = table.count = n == 0 ? 1 : MAX_SUMMED / MAX_COLUMNS;
        device_transfer(device, TO_DEVICE, table.values, &own, sizeof own);
        if (!domain->avoids_graphs)
            device_begin_run(device, &(struct run_key){.owner = &table, .columns = columns});
        sum_over_ranks(domain, &table, &columns);
        device_end_run(device);
        device_transfer(device, TO_HOST, &found, table.values, sizeof found);
        are_right &= found == total;
    }
    pool_release(&scratch);
    return are_right;
}

/* Collective. Makes NCCL the transport, or fails with the reason why not. */
static int start_nccl(struct domain *domain, const struct layout *layout)
{
    if (!comm_all(&domain->comm, domain->tenants.count <= 1))
        return status_fail(domain->status, BAD_INPUT, "NCCL needs a GPU for each rank");
    if (nccl_open(&domain->nccl, &domain->comm, &domain->device))
        return domain->status->code;
    const uLong staged = checksum_of_halos(domain, layout, TRANSPORT_STAGED);
    const bool has_right_halos = checksum_of_halos(domain, layout, TRANSPORT_NCCL) == staged;
    const bool has_right_sums = sums_are_right(domain);
    if (!comm_agree(&domain->comm) && !comm_all(&domain->comm, has_right_halos && has_right_sums))
        status_fail(domain->status, MACHINE_FAILED, "NCCL delivered wrong data in a test");
    return domain->status->code;
}

/* Collective. If NCCL will not do, the log says why, and only a failure of a GPU itself stands. */
static bool try_nccl(struct domain *domain, const struct layout *layout, bool is_asked_for)
{
    struct status *status = domain->status;
    if (!start_nccl(domain, layout))
        return true;
    const bool has_started = domain->nccl.device != NULL;
    nccl_close(&domain->nccl);
    domain->transport = TRANSPORT_STAGED;
    if (comm_all(&domain->comm, !domain->device.is_broken)) {
        status_log(status, is_asked_for || has_started ? LOG_WARNING : LOG_INFO,
                   "halos go over MPI, since %s", status->message);
        status_clear(status);
    }
    return false;
}

/* Collective. */
static void try_direct(struct domain *domain, const struct layout *layout)
{
    const uLong staged = checksum_of_halos(domain, layout, TRANSPORT_STAGED);
    if (comm_all(&domain->comm, checksum_of_halos(domain, layout, TRANSPORT_DIRECT) == staged))
        return;
    domain->transport = TRANSPORT_STAGED;
    if (!comm_agree(&domain->comm))
        status_log(domain->status, LOG_WARNING,
                   "halos are staged through the host, as CUDA-aware MPI delivered wrong data in a test");
}

int transport_choose(struct domain *domain, const struct layout *layout, enum transport wanted)
{
    const bool has_halos = layout_stencil(layout, SINGLE)->face_first[DIRECTIONS] > 0;
    const bool has_choice = device_is_gpu(&domain->device) && has_halos && wanted != TRANSPORT_STAGED;
    nccl_close(&domain->nccl);
    domain->transport = device_is_gpu(&domain->device) ? TRANSPORT_STAGED : TRANSPORT_DIRECT;
    if (comm_agree(&domain->comm) || !has_choice || domain->device.dry)
        return domain->status->code;

    if (wanted != TRANSPORT_DIRECT && try_nccl(domain, layout, wanted == TRANSPORT_NCCL))
        return SUCCESS;
    if (!domain->status->code && may_try_direct(domain, wanted == TRANSPORT_DIRECT))
        try_direct(domain, layout);
    return comm_agree(&domain->comm);
}
