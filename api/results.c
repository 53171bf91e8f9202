#include "api/results.h"

#include "lib/device/cuda.h"

_Static_assert(QV_CONVERGED == (int)CONVERGED && QV_STALLED == (int)STALLED &&
                   QV_OUT_OF_ITERATIONS == (int)OUT_OF_ITERATIONS,
               "public and private verdicts are the same numbers");

qv_context_info info_of_context(const struct context *context)
{
    const struct device *device = &context->domain.device;
    const struct geometry *geometry = &context->domain.geometry;
    const struct comm *comm = &context->domain.comm;
    return (qv_context_info){.size = sizeof(qv_context_info),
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
                             .flops = device->done.flops,
                             .bytes_moved = device->done.bytes,
                             .traffic = {.global_sums = comm->global_sums,
                                         .messages = comm->messages,
                                         .halo_bytes = comm->halo_bytes,
                                         .exchanges = comm->exchanges,
                                         .overlapped_exchanges = comm->overlapped_exchanges,
                                         .halo_seconds = device->stalled_seconds,
                                         .sum_seconds = comm->sum_seconds},
                             .transport = (qv_transport)context->domain.transport,
                             .ranks_on_gpu = context->domain.tenants.count,
                             .nodes = context->domain.nodes,
                             .block = {XYZT(geometry->block)},
                             .halo_sites =
                                 box_volume(geometry->block) * halo_sites(geometry, (int[]){1, 1, 1, 1}),
                             .off_block_sites = halo_sites(geometry, geometry->block),
                             .hops = device->done.hopped_sites / geometry->volume,
                             .launches = device->counts.launches,
                             .host_waits = device->counts.host_waits,
                             .bytes_to_device = device->counts.bytes_to_device,
                             .bytes_to_host = device->counts.bytes_to_host,
                             .gpu = device_is_gpu(device) ? cuda_ordinal(device) : -1};
}

qv_result result_of_column(const struct column_result *result)
{
    return (qv_result){.size = sizeof(qv_result),
                       .verdict = (qv_verdict)result->verdict,
                       .iterations = result->iterations,
                       .reliable_updates = result->updates,
                       .residual = result->residual};
}
