#include "api/handles.h"
#include "comms/start.h"
#include "comms/transport.h"

#include <stdlib.h>

_Static_assert(QV_TRANSPORT_STAGED == (int)TRANSPORT_STAGED && QV_TRANSPORT_DIRECT == (int)TRANSPORT_DIRECT &&
                   QV_OVERLAP_ON == (int)OVERLAP_ON && QV_OVERLAP_OFF == (int)OVERLAP_OFF &&
                   QV_PLACEMENT_IN_ORDER == (int)PLACEMENT_IN_ORDER &&
                   QV_PLACEMENT_LATENCY == (int)PLACEMENT_LATENCY,
               "public and private choices are the same numbers");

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

static void open_context(qv_context *self, MPI_Comm comm, const qv_context_options *options)
{
    enum { MAX_THREADS = 1 << 12 };
    require(self, (unsigned)options->threads <= MAX_THREADS, "the number of threads must be from 0 to 4096");
    require(self,
            (unsigned)options->transport <= QV_TRANSPORT_DIRECT &&
                (unsigned)options->overlap <= QV_OVERLAP_OFF &&
                (unsigned)options->placement <= QV_PLACEMENT_LATENCY,
            "the transport, overlap or placement is unknown");
    require(self,
            options->planned_ranks ? options->planned_ranks > 0 && options->dry_run
                                   : !options->planned_per_node,
            "planned ranks must be positive, and need a dry run");
    require(self, !options->coordinates || (options->grid[0] && !options->planned_ranks),
            "coordinates need a grid, and no planned ranks");
    self->status.log = options->log;
    self->status.log_user = options->log_user;
    const struct domain_options wanted = {
        {{XYZT(options->lattice)}, {XYZT(options->grid)}, .per_node = options->planned_per_node},
        options->backend,
        options->dry_run,
        options->planned_ranks,
        options->threads,
        (enum overlap)options->overlap,
        .placement = (enum placement)options->placement,
        .coordinates = options->coordinates,
        .gpu = options->gpu};
    if (domain_open(&self->domain, comm, &wanted, &self->status) ||
        AGREED_ON(self, "the transport", options->transport))
        return;
    struct device *device = &self->domain.device;
    device->host_room *= 0.9; /* the rest is left to MPI, file buffers and the like */
    device->gpu_room *= 0.9;
    if (options->memory_limit)
        *(device_is_gpu(device) ? &device->gpu_room : &device->host_room) = (double)options->memory_limit;
    layout_create(&self->layout, &self->domain.device, &self->domain.geometry);
    self->usable = !transport_choose(&self->domain, &self->layout, (enum transport)options->transport);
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
    open_context(self, comm, &own);
    if (self == &stand_in)
        domain_close(&self->domain);
    return end_call(self);
}

qv_status qv_context_create_fortran(const MPI_Fint *comm, const qv_context_options *options,
                                    qv_context **context)
{
    int started;
    MPI_Initialized(&started);
    if (!started && !comm)
        start_mpi(NULL, NULL, MPI_THREAD_MULTIPLE); /* so that each context can have a thread of its own */
    return qv_context_create(comm && mpi_is_running() ? MPI_Comm_f2c(*comm) : MPI_COMM_WORLD, options,
                             context);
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
    return context ? context->status.message : "out of host memory for a context, or none was made";
}

qv_status qv_context_agree(qv_context *context, const char *step, const char *fault)
{
    if (!begin_call(context))
        return QV_BAD_INPUT;
    require(context, !fault, fault);
    require(context, step, "the step is NULL");
    return agreed_on_text(context, "what they do", step);
}

void qv_context_describe(const qv_context *context, qv_context_info *info)
{
    if (!context || !context->usable)
        return;
    const struct device *device = &context->domain.device;
    const struct geometry *geometry = &context->domain.geometry;
    const struct comm *comm = &context->domain.comm;
    const qv_context_info own = {
        .target = target_name(device->target),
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
        .traffic = {comm->global_sums, comm->messages, comm->halo_bytes, comm->exchanges,
                    comm->overlapped_exchanges, device->stalled_seconds, comm->sum_seconds},
        .transport = (qv_transport)context->domain.transport,
        .ranks_on_gpu = context->domain.tenants.count,
        .nodes = context->domain.nodes,
        .block = {XYZT(geometry->block)},
        .halo_sites = box_volume(geometry->block) * halo_sites(geometry, (int[]){1, 1, 1, 1}),
        .off_block_sites = halo_sites(geometry, geometry->block),
        .hops = device->hopped_sites / geometry->volume,
        .launches = device->counts.launches,
        .host_waits = device->counts.host_waits,
        .bytes_to_device = device->counts.bytes_to_device,
        .bytes_to_host = device->counts.bytes_to_host};
    give_struct(info, &own, sizeof own);
}
