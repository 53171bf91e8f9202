#include "comms/domain.h"

#include "comms/node.h"
#include "lib/free_memory.h"
#include "lib/layout.h"

#include <assert.h>
#include <math.h>
#include <string.h>

static bool on_all_ranks(const struct comm *comm, bool holds)
{
    double lacking = !holds;
    comm_max(comm, &lacking, 1);
    return lacking == 0;
}

/* Halos are in the target's layout, so all ranks must have the same. */
static enum target widest_cpu_target(const struct domain *domain)
{
    enum target chosen = TARGET_SCALAR, widest = TARGET_SCALAR;
    for (enum target target = TARGET_SCALAR; target < TARGET_CUDA; target++) {
        if (!on_all_ranks(&domain->comm, target_runs_on_this_cpu(target)))
            continue;
        widest = target;
        if (layout_fills_lanes(&domain->geometry, target_lanes(target)))
            chosen = target;
    }
    if (chosen != widest)
        status_log(domain->status, LOG_WARNING,
                   "the local lattice %d %d %d %d cannot fill the %d lanes of %s, so the slower %s runs; "
                   "more factors "
                   "of 2 in its extents would help",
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

static void open_device(struct domain *domain, const char *backend)
{
    struct device *device = &domain->device;
    const struct node_share share = node_share(&domain->comm);
    const bool automatic = !strcmp(backend, "auto"), wants_gpu = !strcmp(backend, "cuda");
    const char *no_gpu = "";
    const int gpus = automatic || wants_gpu ? cuda_device_count(&no_gpu) : 0;
    device->threads = share.threads;
    device->host_room = free_host_memory() / share.ranks;
    device->gpu_room = INFINITY;

    if (wants_gpu || (automatic && on_all_ranks(&domain->comm, gpus > 0))) {
        device->target = TARGET_CUDA;
        if (gpus || device->dry)
            cuda_open(device, gpus ? share.rank % gpus : -1,
                      layout_max_items(&domain->geometry, TARGET_CUDA));
        else
            status_fail(domain->status, MACHINE_FAILED, "the cuda backend cannot run: %s", no_gpu);
        const int tenants = gpus ? (share.ranks + gpus - 1) / gpus : 1;
        device->gpu_room /= tenants;
        return;
    }
    if (automatic && !on_all_ranks(&domain->comm, gpus == 0))
        status_log(domain->status, LOG_WARNING, "some ranks have no GPU, so all run on their CPUs");
    if (automatic || !strcmp(backend, "cpu"))
        device->target = widest_cpu_target(domain);
    else if (check_cpu_target(domain, backend))
        return;
    else
        device->target = target_by_name(backend);
    cpu_open(device, layout_max_items(&domain->geometry, device->target));
}

int domain_open(struct domain *domain, MPI_Comm mpi, const struct domain_options *options,
                struct status *status)
{
    *domain = (struct domain){.status = status, .device = {.status = status, .dry = options->dry}};
    comm_open(&domain->comm, mpi, status);
    if (domain->comm.rank)
        status->log = NULL;
    grid_divide(&domain->geometry, &options->grid, domain->comm.rank, domain->comm.size, status);
    if (!comm_agree(&domain->comm))
        open_device(domain, options->backend ? options->backend : "auto");
    return comm_agree(&domain->comm);
}

void domain_close(struct domain *domain)
{
    device_close(&domain->device);
    comm_close(&domain->comm);
}

int domain_sum(struct domain *domain, struct sums *sums, int count)
{
    enum { MAX_SETS = 2, PER_SET = MAX_COLUMNS * MAX_SUMS };
    assert(count <= MAX_SETS);
    double message[1 + MAX_SETS * PER_SET];
    device_wait(&domain->device, COMPUTE_STREAM);
    message[0] = domain->status->code != SUCCESS;
    memcpy(message + 1, sums, count * sizeof *sums);
    device_mark(&domain->device, "global sum");
    comm_sum(&domain->comm, message, 1 + count * PER_SET);
    device_mark(&domain->device, NULL);
    memcpy(sums, message + 1, count * sizeof *sums);
    return message[0] != 0 ? comm_agree(&domain->comm) : SUCCESS;
}
