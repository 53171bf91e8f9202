/* The hop of a Moebius operator: see struct fermion_ops. */
#ifndef DSLASH_MOBIUS_HOP_H
#define DSLASH_MOBIUS_HOP_H

#include "dslash/fermion.h"

struct hopper *mobius_hopper(const struct fermion *fermion, struct pool *pool, int max_columns);
void mobius_hop(struct hopper *hopper, const struct hop *hop, const struct columns *columns);

/* Of any launch on the fields of a stencil with so many items. */
int mobius_most_items(int stencil_items, int slices);

#endif
