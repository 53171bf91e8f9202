#include "comms/halo_mpi.h"

#include <string.h>

void halo_free_requests(struct halo *halo)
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

/* Ghosts of a face that have the same remote lanes. */
struct ghost_run {
    char *ghosts, *message;
    size_t vectors;
    const int *lane;
    int count; /* of those lanes */
};

static void copy_run(const struct halo *halo, const struct ghost_run *run, bool outgoing)
{
    const size_t bytes = halo->word_bytes;
#pragma omp parallel for num_threads(halo->domain->device.threads)
    for (size_t n = 0; n < run->vectors; n++) {
        char *vector = run->ghosts + n * halo->stencil->lanes * bytes;
        char *message = run->message + n * run->count * bytes;
        if (bytes == sizeof(double))
            copy_lanes(vector, message, run->lane, run->count, sizeof(double), outgoing);
        else
            copy_lanes(vector, message, run->lane, run->count, sizeof(float), outgoing);
    }
}

static void copy_remote_lanes(const struct halo *halo, int direction, bool outgoing)
{
    const struct halo_face *face = &halo->faces[direction];
    const struct stencil *stencil = halo->stencil;
    const int mu = axis_of(direction);
    const size_t per_ghost = (size_t)halo->columns * halo->words;
    const struct ghost_run near = {.ghosts = face->ghosts,
                                   .message = outgoing ? face->sent : face->received,
                                   .vectors = (face->items - stencil->far_ghosts[mu]) * per_ghost,
                                   .lane = stencil->remote_lane[direction],
                                   .count = stencil->remote_lanes[mu]};
    const struct ghost_run far = {.ghosts = near.ghosts + near.vectors * stencil->lanes * halo->word_bytes,
                                  .message = near.message + near.vectors * near.count * halo->word_bytes,
                                  .vectors = stencil->far_ghosts[mu] * per_ghost,
                                  .lane = stencil->far_lane[direction],
                                  .count = 2 * near.count};
    copy_run(halo, &near, outgoing);
    if (far.vectors)
        copy_run(halo, &far, outgoing);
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
    MPI_Startall(halo->messages, requests_of(halo) + halo->messages);
}

/* Messages flow even after this rank's device has failed, so that no other rank hangs. */
static void await_ghosts(struct halo *halo)
{
    MPI_Waitall(2 * halo->messages, requests_of(halo), (MPI_Status[2 * DIRECTIONS]){0});
    stage(halo, false);
}

static void send_faces(struct halo *halo)
{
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

const struct transport_ops mpi_transport = {
    .expect = post_receives, .start = send_faces, .finish = await_ghosts, .poll = poll_messages};

/* A GPU's messages start only in `finish`, so that the host queues the interior before it waits for the
 * faces. */
static void fetch_faces(struct halo *halo)
{
    stage(halo, true);
}

static void exchange_for_gpu(struct halo *halo)
{
    device_wait(&halo->domain->device, HALO_STREAM); /* this also frees the buffers of the last receives */
    post_receives(halo);
    post_sends(halo);
    await_ghosts(halo);
}

const struct transport_ops mpi_transport_for_gpu = {.start = fetch_faces, .finish = exchange_for_gpu};
