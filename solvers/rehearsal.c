#include "solvers/rehearsal.h"

#include "solvers/stage.h"

static struct memory_use *use_by_kernels(struct device *device)
{
    return device_is_gpu(device) ? &device->gpu_use : &device->host_use;
}

static double rehearse(const struct fermion *stand_in, struct plan plan)
{
    struct memory_use *use = use_by_kernels(&stand_in->domain->device);
    const bool has_null_space = plan.null_space->ready;
    struct null_space null_space = {.plan = plan.null_space->plan};
    plan.null_space = &null_space;

    /* A null space that exists is in use already, and needs no more work space. */
    const size_t before = use->now;
    if (has_null_space)
        null_space_update(&null_space, stand_in);
    const size_t counted_twice = use->now - before;
    use->peak = use->now;

    struct stage stage;
    stage_create(&stage, stand_in, &plan);
    stage_destroy(&stage);
    null_space_release(&null_space);
    return (double)(use->peak - counted_twice);
}

double peak_with_stage(const struct fermion *exact, const struct plan *plan)
{
    /* The copies own nothing: they share the ranks and the status, and a dry device reads no table. */
    struct domain domain = *exact->domain;
    struct layout layout = *exact->space.layout;
    domain.device.dry = true;
    layout.pool = (struct pool){.device = &domain.device};

    const struct fermion *stand_in = exact->ops->stand_in(exact, &layout.pool, &domain, &layout);
    const double peak = comm_agree(&domain.comm) ? 0 : rehearse(stand_in, *plan);
    pool_release(&layout.pool);
    return peak;
}

bool has_room_for(const struct domain *domain, double bytes)
{
    const struct device *device = &domain->device;
    return comm_all(&domain->comm, bytes <= (device_is_gpu(device) ? device->gpu_room : device->host_room));
}
