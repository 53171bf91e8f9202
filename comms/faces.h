/* A halo's buffers, and what a transport does with them. The faces are those of struct stencil. Their columns
 * are the slots of the active list. */
#ifndef COMMS_FACES_H
#define COMMS_FACES_H

#include "comms/overlap.h"
#include "lib/fields/layout.h"

struct halo_face {
    int items;
    /* `sent` is `packed` and `received` is `ghosts`, unless a GPU needs them staged or lanes need merging. */
    char *packed, *ghosts, *sent, *received;
    size_t column_bytes; /* in a message */
};

struct halo {
    struct domain *domain;
    const struct transport_ops *transport;
    const struct stencil *stencil;
    int words;
    size_t word_bytes;
    struct halo_face faces[DIRECTIONS];
    int messages; /* each way; 0 means that there is nothing to exchange */
    int columns;  /* of the exchange under way */
    /* MPI's, by number of columns, made at first use: the receives, then the sends. */
    MPI_Request requests[MAX_COLUMNS + 1][2 * DIRECTIONS];
    bool has_requests[MAX_COLUMNS + 1];
    bool staged;
    struct overlap_trial trial;
};

/* An exchange calls the first three in turn, and all are collective. The face of a direction goes to the
 * neighbour on the opposite side, for which it is the ghosts of that direction. */
struct transport_ops {
    void (*expect)(struct halo *); /* NULL, or called before the faces are packed */
    void (*start)(struct halo *);  /* they are packed, or that is queued in HALO_STREAM */
    void (*finish)(
        struct halo *); /* NULL, or called last; afterwards the ghosts are in, or that is queued there */
    void (*poll)(void *halo); /* NULL, or called now and then while a CPU works in between */
};

/* Lanes cut this direction, so a ghost has lanes of this rank too. The packed face holds those already. */
static inline bool merges_lanes(const struct halo *halo, int direction)
{
    return halo->stencil->remote_lanes[axis_of(direction)] < halo->stencil->lanes;
}

#endif
