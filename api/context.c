#include "api/handles.h"

#include <stdlib.h>

const char *qv_version(void)
{
    return PACKAGE_VERSION;
}

static bool mpi_is_running(void)
{
    int started, ended;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    return started && !ended;
}

qv_status qv_context_create(MPI_Comm comm, const qv_context_options *options, qv_context **context)
{
    /* A rank that lacks memory for the handle still takes part, so that all fail together. */
    qv_context stand_in = {0}, *self = context ? calloc(1, sizeof *self) : NULL;
    if (context)
        *context = self;
    if (!self) {
        self = &stand_in;
        if (require(self, context, "the place for the context is NULL"))
            status_fail(&self->status, MACHINE_FAILED, "out of host memory for a context");
    }
    if (!require(self, mpi_is_running() && comm != MPI_COMM_NULL,
                 "MPI is not initialised, or the communicator is null"))
        return (qv_status)self->status.code;

    qv_context_options own = QV_CONTEXT_OPTIONS_INIT;
    take_struct(self, &own, sizeof own, options, "qv_context_options");
    self->status.log = own.log;
    self->status.log_user = own.log_user;
    const struct domain_options wanted = {
        {{XYZT(own.lattice)}, .grid = {XYZT(own.grid)}}, own.backend, own.dry_run};
    if (!domain_open(&self->domain, comm, &wanted, &self->status))
        layout_create(&self->layout, &self->domain.device, &self->domain.geometry);
    self->usable = !agreed(self);
    if (self == &stand_in)
        domain_close(&self->domain);
    return (qv_status)self->status.code;
}

void qv_context_destroy(qv_context *context)
{
    if (!context)
        return;
    layout_destroy(&context->layout);
    domain_close(&context->domain);
    free(context);
}

const char *qv_message(const qv_context *context)
{
    return context ? context->status.message : "there is no context";
}

void qv_context_describe(const qv_context *context, qv_context_info *info)
{
    if (!context || !context->usable)
        return;
    const struct device *device = &context->domain.device;
    const struct geometry *geometry = &context->domain.geometry;
    const struct comm *comm = &context->domain.comm;
    const qv_context_info own = {.target = target_name(device->target),
                                 .device = device->name,
                                 .threads = device->threads,
                                 .grid = {XYZT(geometry->grid)},
                                 .local = {XYZT(geometry->local)},
                                 .origin = {XYZT(geometry->origin)},
                                 .host_bytes = device->host_use.peak,
                                 .gpu_bytes = device->gpu_use.peak,
                                 .host_room = device->host_room,
                                 .gpu_room = device->gpu_room,
                                 .flops = device->flops,
                                 .bytes_moved = device->bytes,
                                 .global_sums = comm->global_sums,
                                 .messages = comm->messages,
                                 .halo_bytes = comm->halo_bytes};
    give_struct(info, &own, sizeof own);
}
