/* The exchange of faces with neighbouring ranks, over persistent requests: one message per direction for all
 * columns. An exchange goes
 *
 *     halo_begin;  a kernel in HALO_STREAM fills halo_packed;  halo_send;  the interior, with halo_poll;
 *     halo_finish;  kernels in COMPUTE_STREAM read halo_ghosts.
 *
 * The faces are those of struct stencil. Their columns are the slots of the active list. */
#ifndef COMMS_HALO_H
#define COMMS_HALO_H

#include "comms/domain.h"
#include "lib/layout.h"

struct halo_face {
    int items;
    /* `sent` is `packed` and `received` is `ghosts`, unless a GPU needs them staged or lanes need merging. */
    char *packed, *ghosts, *sent, *received;
    size_t column_bytes; /* in a message */
};

struct halo {
    struct domain *domain;
    const struct stencil *stencil;
    int words;
    size_t word_bytes;
    struct halo_face faces[DIRECTIONS];
    int messages; /* each way; 0 means that there is nothing to exchange */
    int columns;  /* of the exchange under way */
    /* By number of columns, made at first use: the receives, then the sends. */
    MPI_Request requests[MAX_COLUMNS + 1][2 * DIRECTIONS];
    bool has_requests[MAX_COLUMNS + 1];
};

void halo_create(struct halo *halo, struct pool *pool, struct domain *domain, const struct stencil *stencil,
                 int words, size_t word_bytes, int max_columns);
void halo_destroy(struct halo *halo);

void halo_begin(struct halo *halo, int columns);
void halo_send(struct halo *halo);
void halo_poll(void *halo);
void halo_finish(struct halo *halo);

struct view halo_packed(const struct halo *halo, int direction);
struct view halo_ghosts(const struct halo *halo, int direction);

#endif
