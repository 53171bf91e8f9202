#include "comms/halo_nccl.h"

/* All ranks list the directions in the same order, which pairs the messages up when both neighbours are one
 * rank. */
static void queue_faces(struct halo *halo)
{
    const struct geometry *geometry = &halo->domain->geometry;
    struct nccl_swap swaps[DIRECTIONS];
    int count = 0;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        const struct halo_face *face = &halo->faces[direction];
        if (face->items)
            swaps[count++] =
                (struct nccl_swap){.sent = face->packed,
                                   .received = face->ghosts,
                                   .bytes = face->column_bytes * halo->columns,
                                   .destination = grid_neighbour(geometry, opposite_of(direction)),
                                   .source = grid_neighbour(geometry, direction)};
    }
    nccl_exchange(&halo->domain->nccl, swaps, count);
}

const struct transport_ops nccl_transport = {.start = queue_faces};
