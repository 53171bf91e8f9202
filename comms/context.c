#include "comms/context.h"

#include "comms/transport.h"

/* The rest of the free memory is left to MPI, file buffers and the like. */
#define USABLE_SHARE 0.9

static void limit_room(struct device *device, size_t memory_limit)
{
    device->host_room *= USABLE_SHARE;
    device->gpu_room *= USABLE_SHARE;
    if (memory_limit && device_is_gpu(device))
        device->gpu_room = (double)memory_limit;
    else if (memory_limit)
        device->host_room = (double)memory_limit;
}

int context_open(struct context *context, MPI_Comm mpi, const struct context_options *options)
{
    struct domain *domain = &context->domain;
    if (domain_open(domain, mpi, &options->domain, &context->status) ||
        comm_agree_on(&domain->comm, "the transport", &(double){options->transport}, 1))
        return context->status.code;
    limit_room(&domain->device, options->memory_limit);
    layout_create(&context->layout, &domain->device, &domain->geometry);
    return transport_choose(domain, &context->layout, options->transport);
}

void context_close(struct context *context)
{
    layout_destroy(&context->layout);
    domain_close(&context->domain);
}
