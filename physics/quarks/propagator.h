/* A propagator, or its source, is a spinor field in double precision with SPINOR columns. Column 3 s + c
 * belongs to source spin s and colour c. */
#ifndef PHYSICS_QUARKS_PROPAGATOR_H
#define PHYSICS_QUARKS_PROPAGATOR_H

#include "comms/domain.h"
#include "lib/fields/field.h"

/* All zero. On a CPU, pages that are never written, as most of a point source, take no memory. */
struct field propagator_create(struct pool *pool, const struct layout *layout);

/* Collective. norms[t] = the sum of |entry|^2 over the lattice's slice t across `direction`, which is the
 * pion's correlator. */
int slice_norms(double *norms, const struct field *propagator, int direction, struct domain *domain);

/* Zeroes the first and the last time slice. A failure is this rank's alone. */
void clear_time_boundaries(struct field *propagator);

#endif
