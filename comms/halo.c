#include "comms/halo.h"

#include "comms/halo_mpi.h"
#include "comms/halo_nccl.h"

#include <limits.h>

static const struct transport_ops *transport_of(const struct domain *domain)
{
    if (domain->transport == TRANSPORT_NCCL)
        return &nccl_transport;
    return device_is_gpu(&domain->device) ? &mpi_transport_for_gpu : &mpi_transport;
}

void halo_create(struct halo *halo, struct pool *pool, struct domain *domain, const struct stencil *stencil,
                 int words, size_t word_bytes, int max_columns)
{
    *halo = (struct halo){.domain = domain,
                          .transport = transport_of(domain),
                          .stencil = stencil,
                          .words = words,
                          .word_bytes = word_bytes};
    halo->staged = halo->transport == &mpi_transport_for_gpu && domain->transport != TRANSPORT_DIRECT;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        struct halo_face *face = &halo->faces[direction];
        face->items = stencil->face_first[direction + 1] - stencil->face_first[direction];
        if (!face->items)
            continue;
        halo->messages++;
        const size_t lane_bytes = (size_t)face->items * words * word_bytes;
        const int mu = axis_of(direction);
        face->column_bytes =
            (size_t)(face->items + stencil->far_ghosts[mu]) * stencil->remote_lanes[mu] * words * word_bytes;
        const size_t bytes = lane_bytes * stencil->lanes * max_columns,
                     message = face->column_bytes * max_columns;
        if (message / sizeof(float) > INT_MAX)
            status_fail(domain->status, BAD_INPUT, "a halo of %zu bytes is too large for MPI: use more ranks",
                        message);
        const bool merges = merges_lanes(halo, direction), copied = merges || halo->staged;
        face->ghosts = pool_take(pool, DEVICE_MEMORY, bytes);
        /* A column behind a shut gate is sent without being packed. */
        face->packed = merges ? face->ghosts : pool_take_zeroed(pool, bytes);
        face->sent = copied ? pool_take(pool, PINNED_MEMORY, message) : face->packed;
        face->received = copied ? pool_take(pool, PINNED_MEMORY, message) : face->ghosts;
    }
}

void halo_destroy(struct halo *halo)
{
    halo_free_requests(halo);
}

static void begin_exchange(struct halo *halo, int columns)
{
    halo->columns = columns;
    /* The field must be complete before it is packed, and the last ghosts used before they are replaced. */
    device_order(&halo->domain->device, COMPUTE_STREAM, HALO_STREAM);
    if (halo->transport->expect)
        halo->transport->expect(halo);
}

static void send_faces(struct halo *halo)
{
    struct comm *comm = &halo->domain->comm;
    halo->transport->start(halo);
    comm->messages += halo->messages;
    for (int direction = 0; direction < DIRECTIONS; direction++)
        comm->halo_bytes += (int64_t)halo->faces[direction].column_bytes * halo->columns;
}

static void finish_exchange(struct halo *halo)
{
    struct device *device = &halo->domain->device;
    device_mark(device, "halo");
    device_stall(device, true);
    if (halo->transport->finish)
        halo->transport->finish(halo);
    device_order(device, HALO_STREAM, COMPUTE_STREAM);
    device_stall(device, false);
    device_mark(device, NULL);
}

void halo_exchange(struct halo *halo, int columns)
{
    begin_exchange(halo, columns);
    send_faces(halo);
    finish_exchange(halo);
}

static void choose_items(const struct stencil_pass *pass, int first, int end)
{
    if (pass->choose_items) {
        pass->choose_items(pass->arguments, first, end);
        return;
    }
    pass->arguments->first = first * pass->items_per_site;
    pass->arguments->count = (end - first) * pass->items_per_site;
}

/* Both orders run the same two lists of items, so their sums have the same bits. */
void halo_run(struct halo *halo, const struct stencil_pass *pass)
{
    struct domain *domain = halo->domain;
    struct launch *arguments = pass->arguments;
    const struct kernel *interior_kernel = pass->interior_kernel ? pass->interior_kernel : pass->kernel;
    const int interior_items = halo->messages ? halo->stencil->interior[pass->parity] : halo->stencil->items;
    choose_items(pass, 0, interior_items);
    if (!halo->messages) {
        device_launch(&domain->device, interior_kernel, arguments, &pass->options);
        return;
    }
    const struct columns *sent = pass->sent_columns ? pass->sent_columns : &arguments->columns;
    const bool overlaps = overlap_begin(&halo->trial, domain, sent->count);
    begin_exchange(halo, sent->count);
    *pass->pack_arguments = (struct launch){
        .count = halo->stencil->face_first[DIRECTIONS] * pass->pack_items_per_site, .columns = *sent};
    device_launch(&domain->device, pass->pack, pass->pack_arguments,
                  &(struct launch_options){.stream = HALO_STREAM, .precision = pass->options.precision});
    send_faces(halo);
    if (!overlaps)
        finish_exchange(halo);

    struct launch_options boundary = pass->options;
    if (overlap_is_timed(&halo->trial))
        boundary.variant = 0; /* or a GPU would try another block shape in each pass */
    struct launch_options interior = boundary;
    interior.poll = overlaps ? halo->transport->poll : NULL;
    interior.poll_argument = halo;
    device_launch(&domain->device, interior_kernel, arguments, &interior);
    if (overlaps)
        finish_exchange(halo);

    choose_items(pass, interior_items, halo->stencil->items);
    device_launch(&domain->device, pass->kernel, arguments, &boundary);
    overlap_end(&halo->trial, domain);
}

struct view halo_packed(const struct halo *halo, int direction, int columns)
{
    return (struct view){
        .data = halo->faces[direction].packed, .items = halo->faces[direction].items, .columns = columns};
}

struct view halo_ghosts(const struct halo *halo, int direction, int columns)
{
    return (struct view){
        .data = halo->faces[direction].ghosts, .items = halo->faces[direction].items, .columns = columns};
}
