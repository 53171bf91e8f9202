#include "comms/domain.h"

#include "lib/base/free_memory.h"
#include "lib/device/cpu.h"
#include "lib/device/cuda.h"
#include "lib/device/scalars.h"
#include "lib/fields/layout.h"

#include <math.h>
#include <string.h>

/* Halos are in the target's layout, so all ranks must have the same. */
static enum target widest_cpu_target(const struct domain *domain)
{
    enum target chosen = TARGET_SCALAR, widest = TARGET_SCALAR;
    for (enum target target = TARGET_SCALAR; target < TARGETS; target++) {
        if (!comm_all(&domain->comm, target_runs_on_this_cpu(target)))
            continue;
        widest = target;
        if (layout_fills_lanes(&domain->geometry, target_lanes(target)))
            chosen = target;
    }
    if (chosen != widest)
        status_log(domain->status, LOG_WARNING,
                   "the local lattice %d %d %d %d cannot fill the %d lanes of %s, so the slower %s runs; "
                   "more factors of 2 in its extents would help",
                   XYZT(domain->geometry.local), target_lanes(widest), target_name(widest),
                   target_name(chosen));
    return chosen;
}

static int check_cpu_target(const struct domain *domain, const char *name)
{
    const enum target target = target_by_name(name);
    if (target == TARGETS)
        return status_fail(domain->status, BAD_INPUT, "unknown backend \"%s\": use auto, cpu or cuda", name);
    if (!target_runs_on_this_cpu(target))
        return status_fail(domain->status, MACHINE_FAILED, "this CPU cannot run the %s target", name);
    if (!layout_fills_lanes(&domain->geometry, target_lanes(target)))
        return status_fail(domain->status, BAD_INPUT,
                           "the local lattice %d %d %d %d cannot fill the %d lanes of %s",
                           XYZT(domain->geometry.local), target_lanes(target), name);
    return SUCCESS;
}

/* A dry run goes on without a GPU. */
static void open_gpu(struct domain *domain, const struct node *node, int gpus, const int *given,
                     const char *why_none)
{
    struct device *device = &domain->device;
    device->target = TARGET_CUDA;
    const int max_items = layout_max_items(&domain->geometry, device->target);
    if (given && gpus && (*given < 0 || *given >= gpus))
        status_fail(domain->status, BAD_INPUT, "there is no GPU %d: the rank sees %d", *given, gpus);
    if (comm_agree(&domain->comm))
        return;
    if (comm_all(&domain->comm, gpus > 0)) {
        const int first = given ? *given : 0;
        cuda_open(device, tenants_open(&domain->tenants, node, first, given ? 1 : gpus, domain->status),
                  max_items);
        device->gpu_room = tenants_budget(&domain->tenants, device);
    } else if (device->dry) {
        cuda_open(device, -1, max_items);
    } else if (!gpus) {
        status_fail(domain->status, MACHINE_FAILED, "the cuda backend cannot run: %s", why_none);
    }
}

static void open_device(struct domain *domain, const struct node *node, const struct domain_options *options)
{
    struct device *device = &domain->device;
    const char *backend = options->backend ? options->backend : "auto", *no_gpu = "";
    const bool automatic = !strcmp(backend, "auto"), wants_gpu = !strcmp(backend, "cuda");
    const int gpus = automatic || wants_gpu ? cuda_device_count(&no_gpu) : 0;
    const int share = comm_all(&domain->comm, options->threads) ? 0 : node_threads(node, domain->status);
    device->threads = options->threads ? options->threads : share;
    device->host_room = free_host_memory() / node->ranks;
    device->gpu_room = INFINITY;

    if (wants_gpu || (automatic && comm_all(&domain->comm, gpus > 0))) {
        open_gpu(domain, node, gpus, options->gpu, no_gpu);
        return;
    }
    if (automatic && !comm_all(&domain->comm, gpus == 0))
        status_log(domain->status, LOG_WARNING, "some ranks have no GPU, so all run on their CPUs");
    if (automatic || !strcmp(backend, "cpu"))
        device->target = widest_cpu_target(domain);
    else if (check_cpu_target(domain, backend))
        return;
    else
        device->target = target_by_name(backend);
    cpu_open(device, layout_max_items(&domain->geometry, device->target));
}

static int take_coordinates(struct domain *domain, const int coordinates[4])
{
    const int *grid = domain->geometry.grid;
    for (int mu = 0; mu < 4; mu++)
        if (coordinates[mu] < 0 || coordinates[mu] >= grid[mu])
            status_fail(domain->status, BAD_INPUT,
                        "the coordinates %d %d %d %d are outside the rank grid %d %d %d %d",
                        XYZT(coordinates), XYZT(grid));
    if (comm_agree(&domain->comm))
        return domain->status->code;
    const int box = (int)box_index(grid, coordinates);
    comm_renumber(&domain->comm, box);
    if (!comm_all(&domain->comm, domain->comm.rank == box))
        status_fail(domain->status, BAD_INPUT, "two ranks have the same coordinates in the grid");
    return domain->status->code;
}

/* The first division gives the shape of the grid, and the second the box that placement has chosen. */
static int divide(struct domain *domain, const struct node *node, const struct domain_options *options)
{
    struct comm *comm = &domain->comm;
    struct grid_request request = options->grid;
    if (options->planned_ranks) {
        domain->nodes = request.per_node > 0 ? options->planned_ranks / request.per_node : 1;
        grid_divide(&domain->geometry, &request, 0, options->planned_ranks, domain->status);
        return comm_agree(comm);
    }
    domain->nodes = node->count;
    request.per_node =
        options->placement == PLACEMENT_IN_ORDER || options->coordinates ? 0 : node->block_ranks;
    grid_divide(&domain->geometry, &request, 0, comm->size, domain->status);
    if (comm_agree(comm) ||
        (options->coordinates ? take_coordinates(domain, options->coordinates)
                              : comm_place(comm, node, &domain->geometry, options->placement)))
        return domain->status->code;
    return grid_divide(&domain->geometry, &request, comm->rank, comm->size, domain->status);
}

static void take_sum_buffers(struct domain *domain)
{
    struct sum_buffers *sums = &domain->sums;
    const size_t message_bytes = MAX_SUMMED * sizeof(double);
    sums->for_host = scalars_create(&domain->pool, MAX_SUMS, MAX_COLUMNS);
    sums->message = pool_take(&domain->pool, PINNED_MEMORY, sizeof(double) + message_bytes);
    if (!device_is_gpu(&domain->device))
        return;
    const size_t all_bytes = message_bytes * box_volume(domain->geometry.grid);
    sums->spread = pool_take_zeroed(&domain->pool, all_bytes);
    sums->gathered = pool_take(&domain->pool, DEVICE_MEMORY, all_bytes);
}

int domain_open(struct domain *domain, MPI_Comm mpi, const struct domain_options *options,
                struct status *status)
{
    *domain = (struct domain){.status = status,
                              .device = {.status = status, .dry = options->dry},
                              .overlap = options->overlap,
                              .avoids_graphs = options->avoids_graphs,
                              .pool = {.device = &domain->device}};
    comm_open(&domain->comm, mpi, status);
    if (domain->comm.rank)
        status->log = NULL;
    struct node node = node_open(&domain->comm, options->pretended_nodes);
    const struct grid_request *grid = &options->grid;
    const char *backend = options->backend ? options->backend : "auto";
    const double shared[] = {
        XYZT(grid->lattice),     XYZT(grid->grid),        grid->per_node,        options->dry,
        options->planned_ranks,  options->overlap,        options->placement,    !options->coordinates,
        target_by_name(backend), !strcmp(backend, "cpu"), options->avoids_graphs};
    if (!comm_agree_on(&domain->comm, "the context's options", shared, COUNT_OF(shared)) &&
        !divide(domain, &node, options))
        open_device(domain, &node, options);
    node_close(&node);
    if (domain->device.ops)
        take_sum_buffers(domain);
    if (options->planned_ranks) /* they will run elsewhere */
        domain->device.host_room = domain->device.gpu_room = INFINITY;
    return comm_agree(&domain->comm);
}

void domain_close(struct domain *domain)
{
    nccl_close(&domain->nccl);
    pool_release(&domain->pool);
    device_close(&domain->device);
    tenants_close(&domain->tenants);
    comm_close(&domain->comm);
}

bool domain_queues_messages(const struct domain *domain)
{
    const bool *split = domain->geometry.split;
    return domain->transport == TRANSPORT_NCCL || !(split[0] || split[1] || split[2] || split[3]);
}

struct activity domain_activity(const struct domain *domain)
{
    const struct comm *comm = &domain->comm;
    struct activity activity = {.global_sums = comm->global_sums,
                                .messages = comm->messages,
                                .halo_bytes = comm->halo_bytes,
                                .exchanges = comm->exchanges,
                                .overlapped_exchanges = comm->overlapped_exchanges,
                                .launches = domain->device.counts.launches,
                                .host_waits = domain->device.counts.host_waits,
                                .halo_seconds = domain->device.stalled_seconds,
                                .sum_seconds = comm->sum_seconds};
    activity_add(&activity, -1, domain->set_ups);
    return activity;
}
