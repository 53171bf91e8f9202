/* The margins of gauge fields. Kernels pack and unpack them, and they travel as other halos do
 * (comms/halo.h). */
#ifndef COMMS_GAUGE_HALO_H
#define COMMS_GAUGE_HALO_H
#include "comms/halo.h"
#include "lib/fields/gauge.h"

/* A halo whose records are links, on faces of any size. It points into itself, so it must not move. */
struct link_faces {
    struct stencil stencil; /* the lanes of double precision, with these faces */
    struct halo halo;
};

/* `items` is 0 for a direction without a face. halo_destroy undoes this. */
void link_faces_create(struct link_faces *faces, struct pool *pool, struct domain *domain,
                       const struct layout *layout, const int items[DIRECTIONS], int columns);

/* The buffers for the margins of any gauge field on one layout. It must not move either. */
struct gauge_halo {
    struct link_faces across[4];
};

/* The ranks must agree that this has succeeded before they use it. */
void gauge_halo_create(struct gauge_halo *halo, struct pool *pool, struct domain *domain,
                       const struct gauge *model);
void gauge_halo_destroy(struct gauge_halo *halo);

/* Collective. Call it after changing the links of these directions, and before following a path off a
 * sub-lattice. */
void gauge_halo_fill(struct gauge_halo *halo, struct gauge *gauge, const struct columns *directions);

/* Collective. All three in one, for all links. */
int gauge_fill_margins(struct gauge *gauge, struct domain *domain);

#endif
