#include "comms/halo.h"

#include <limits.h>
#include <string.h>

static bool is_on_gpu(const struct halo *halo)
{
    return device_is_gpu(&halo->domain->device);
}

/* Lanes cut this direction, so a ghost has lanes of this rank too. The packed face holds those already. */
static bool merges_lanes(const struct halo *halo, int direction)
{
    return halo->stencil->remote_lanes[axis_of(direction)] < halo->stencil->lanes;
}

void halo_create(struct halo *halo, struct pool *pool, struct domain *domain, const struct stencil *stencil,
                 int words, size_t word_bytes, int max_columns)
{
    *halo = (struct halo){.domain = domain, .stencil = stencil, .words = words, .word_bytes = word_bytes};
    halo->staged = is_on_gpu(halo) && domain->transport != TRANSPORT_DIRECT;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        struct halo_face *face = &halo->faces[direction];
        face->items = stencil->face_first[direction + 1] - stencil->face_first[direction];
        if (!face->items)
            continue;
        halo->messages++;
        const size_t lane_bytes = (size_t)face->items * words * word_bytes;
        face->column_bytes = lane_bytes * stencil->remote_lanes[axis_of(direction)];
        const size_t bytes = lane_bytes * stencil->lanes * max_columns,
                     message = face->column_bytes * max_columns;
        if (message / sizeof(float) > INT_MAX)
            status_fail(domain->status, BAD_INPUT, "a halo of %zu bytes is too large for MPI: use more ranks",
                        message);
        const bool merges = merges_lanes(halo, direction), copied = merges || halo->staged;
        face->ghosts = pool_take(pool, DEVICE_MEMORY, bytes);
        face->packed = merges ? face->ghosts : pool_take(pool, DEVICE_MEMORY, bytes);
        face->sent = copied ? pool_take(pool, PINNED_MEMORY, message) : face->packed;
        face->received = copied ? pool_take(pool, PINNED_MEMORY, message) : face->ghosts;
    }
}

void halo_destroy(struct halo *halo)
{
    for (int columns = 0; columns <= MAX_COLUMNS; columns++) {
        for (int i = 0; halo->has_requests[columns] && i < 2 * halo->messages; i++)
            MPI_Request_free(&halo->requests[columns][i]);
        halo->has_requests[columns] = false;
    }
}

/* The tag is the direction, which tells two messages apart when both neighbours are one rank. */
static void make_requests(struct halo *halo, MPI_Request *receives, MPI_Request *sends)
{
    const struct geometry *geometry = &halo->domain->geometry;
    MPI_Comm mpi = halo->domain->comm.mpi;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        const struct halo_face *face = &halo->faces[direction];
        if (!face->items)
            continue;
        const int count = (int)(face->column_bytes * halo->columns / sizeof(uint32_t));
        const int source = grid_neighbour(geometry, direction),
                  destination = grid_neighbour(geometry, opposite_of(direction));
        MPI_Recv_init(face->received, count, MPI_UINT32_T, source, direction, mpi, receives++);
        MPI_Send_init(face->sent, count, MPI_UINT32_T, destination, direction, mpi, sends++);
    }
}

/* For the exchange under way. */
static MPI_Request *requests_of(struct halo *halo)
{
    MPI_Request *requests = halo->requests[halo->columns];
    if (!halo->has_requests[halo->columns])
        make_requests(halo, requests, requests + halo->messages);
    halo->has_requests[halo->columns] = true;
    return requests;
}

/* Moves the lanes that change ranks between a face and its message. Constant sizes make each copy
 * one move. */
INLINE void copy_lanes(char *vector, char *message, const int *lane, int count, size_t bytes, bool outgoing)
{
    for (int i = 0; i < count; i++) {
        char *in_vector = vector + lane[i] * bytes, *in_message = message + i * bytes;
        memcpy(outgoing ? in_message : in_vector, outgoing ? in_vector : in_message, bytes);
    }
}

static void copy_remote_lanes(const struct halo *halo, int direction, bool outgoing)
{
    const struct halo_face *face = &halo->faces[direction];
    const int *lane = halo->stencil->remote_lane[direction],
              count = halo->stencil->remote_lanes[axis_of(direction)];
    const size_t vectors = (size_t)face->items * halo->columns * halo->words, bytes = halo->word_bytes;
#pragma omp parallel for num_threads(halo->domain->device.threads)
    for (size_t n = 0; n < vectors; n++) {
        char *vector = face->ghosts + n * halo->stencil->lanes * bytes;
        char *message = (outgoing ? face->sent : face->received) + n * count * bytes;
        if (bytes == sizeof(double))
            copy_lanes(vector, message, lane, count, sizeof(double), outgoing);
        else
            copy_lanes(vector, message, lane, count, sizeof(float), outgoing);
    }
}

static void stage(struct halo *halo, bool outgoing)
{
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        const struct halo_face *face = &halo->faces[direction];
        const size_t bytes = face->column_bytes * halo->columns;
        if (!face->items)
            continue;
        if (merges_lanes(halo, direction))
            copy_remote_lanes(halo, direction, outgoing);
        else if (halo->staged && outgoing)
            device_copy(&halo->domain->device, HALO_STREAM, TO_HOST, face->sent, face->packed, bytes);
        else if (halo->staged)
            device_copy(&halo->domain->device, HALO_STREAM, TO_DEVICE, face->ghosts, face->received, bytes);
    }
}

static void post_receives(struct halo *halo)
{
    MPI_Startall(halo->messages, requests_of(halo));
}

static void post_sends(struct halo *halo)
{
    struct comm *comm = &halo->domain->comm;
    MPI_Startall(halo->messages, requests_of(halo) + halo->messages);
    comm->messages += halo->messages;
    for (int direction = 0; direction < DIRECTIONS; direction++)
        comm->halo_bytes += (int64_t)halo->faces[direction].column_bytes * halo->columns;
}

static void begin_exchange(struct halo *halo, int columns)
{
    halo->columns = columns;
    /* The field must be complete before it is packed, and the last ghosts used before they are replaced. */
    device_order(&halo->domain->device, COMPUTE_STREAM, HALO_STREAM);
    if (!is_on_gpu(halo))
        post_receives(halo);
}

/* A GPU's messages start in finish_exchange, so that the host queues the interior before it waits for the
 * faces. */
static void send_faces(struct halo *halo)
{
    if (is_on_gpu(halo)) {
        stage(halo, true);
        return;
    }
    device_stall(&halo->domain->device, true);
    stage(halo, true);
    post_sends(halo);
    device_stall(&halo->domain->device, false);
}

/* Many MPIs move large messages only while they are being called. */
static void poll_messages(void *argument)
{
    struct halo *halo = argument;
    device_stall(&halo->domain->device, true);
    MPI_Testall(2 * halo->messages, requests_of(halo), &(int){0}, (MPI_Status[2 * DIRECTIONS]){0});
    device_stall(&halo->domain->device, false);
}

/* Messages flow even after this rank's device has failed, so that no other rank hangs. */
static void finish_exchange(struct halo *halo)
{
    struct device *device = &halo->domain->device;
    device_mark(device, "halo");
    device_stall(device, true);
    if (is_on_gpu(halo)) {
        device_wait(device, HALO_STREAM); /* this also frees the buffers of the last receives */
        post_receives(halo);
        post_sends(halo);
    }
    MPI_Waitall(2 * halo->messages, requests_of(halo), (MPI_Status[2 * DIRECTIONS]){0});
    stage(halo, false);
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

/* Both orders run the same two lists of items, so their sums have the same bits. */
void halo_run(struct halo *halo, const struct stencil_pass *pass)
{
    struct domain *domain = halo->domain;
    struct launch *arguments = pass->arguments;
    arguments->first = 0;
    arguments->count = halo->stencil->interior[pass->parity] * pass->items_per_site;
    if (!halo->messages) {
        arguments->count = halo->stencil->items * pass->items_per_site;
        device_launch(&domain->device, pass->kernel, arguments, &pass->options);
        return;
    }
    const bool overlaps = overlap_begin(&halo->trial, domain, arguments->columns.count);
    begin_exchange(halo, arguments->columns.count);
    *pass->pack_arguments =
        (struct launch){.count = halo->stencil->face_first[DIRECTIONS] * pass->pack_items_per_site,
                        .columns = arguments->columns};
    device_launch(&domain->device, pass->pack, pass->pack_arguments,
                  &(struct launch_options){.stream = HALO_STREAM, .precision = pass->options.precision});
    send_faces(halo);
    if (!overlaps)
        finish_exchange(halo);

    struct launch_options boundary = pass->options;
    if (overlap_is_timed(&halo->trial))
        boundary.variant = 0; /* or a GPU would try another block shape in each pass */
    struct launch_options interior = boundary;
    interior.poll = overlaps ? poll_messages : NULL;
    interior.poll_argument = halo;
    device_launch(&domain->device, pass->kernel, arguments, &interior);
    if (overlaps)
        finish_exchange(halo);

    arguments->first = arguments->count;
    arguments->count = halo->stencil->items * pass->items_per_site - arguments->first;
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
