/* The hops of a Wilson operator, each in one fused kernel: see struct fermion_ops. */
#ifndef DSLASH_WILSON_HOP_H
#define DSLASH_WILSON_HOP_H

#include "dslash/fermion.h"

struct hopper *wilson_hopper(const struct fermion *fermion, struct pool *pool, int max_columns);
void wilson_hop(struct hopper *hopper, const struct hop *hop, const struct columns *columns);
void wilson_one_direction(struct hopper *hopper, const struct hop *hop, int direction,
                          const struct columns *columns);

#endif
