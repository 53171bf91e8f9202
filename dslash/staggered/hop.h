/* The members of a staggered operator's struct fermion_ops. */
#ifndef DSLASH_STAGGERED_HOP_H
#define DSLASH_STAGGERED_HOP_H
#include "dslash/fermion.h"

struct hopper *staggered_hopper(const struct fermion *fermion, struct pool *pool, int max_columns);
void staggered_hop(struct hopper *hopper, const struct hop *hop, const struct columns *columns);
struct normal *staggered_square(const struct fermion *fermion, struct pool *pool, int parity,
                                int max_columns);
const struct fermion *staggered_narrow(const struct fermion *fermion, struct pool *pool,
                                       enum precision precision, bool compress);

#endif
