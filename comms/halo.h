/* The exchange of faces with neighbouring ranks: one message per direction for all columns, so at most eight
 * sends and eight receives are ever under way. */
#ifndef COMMS_HALO_H
#define COMMS_HALO_H

#include "comms/faces.h"

void halo_create(struct halo *halo, struct pool *pool, struct domain *domain, const struct stencil *stencil,
                 int words, size_t word_bytes, int max_columns);
void halo_destroy(struct halo *halo);

struct view halo_packed(const struct halo *halo, int direction, int columns);
struct view halo_ghosts(const struct halo *halo, int direction, int columns);

/* A kernel over the items of one parity that reads halo_ghosts, and the one that fills halo_packed. */
struct stencil_pass {
    const struct kernel *kernel, *pack;
    const struct kernel *interior_kernel;      /* NULL, or a faster `kernel` for items that read no ghosts */
    struct launch *arguments, *pack_arguments; /* the first has the columns; the pass sets the rest */
    const struct columns *sent_columns; /* NULL, or the columns, where a kernel's slot stands for several */
    struct launch_options options;
    int parity;
    int items_per_site, pack_items_per_site; /* for each item of the stencil */
    /* NULL, or in place of items_per_site: makes the arguments those for the stencil's items [first, end). */
    void (*choose_items)(struct launch *arguments, int first, int end);
};

/* Collective: packs and sends the faces, runs the interior, and runs the boundary once the ghosts are in. */
void halo_run(struct halo *halo, const struct stencil_pass *pass);

/* Collective: the exchange alone, of faces that work in COMPUTE_STREAM has filled. */
void halo_exchange(struct halo *halo, int columns);

#endif
