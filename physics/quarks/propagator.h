/* A propagator, or its source, is a field in double precision with the columns of physics/quarks/shape.h. */
#ifndef PHYSICS_QUARKS_PROPAGATOR_H
#define PHYSICS_QUARKS_PROPAGATOR_H

#include "comms/domain.h"
#include "lib/fields/field.h"
#include "physics/quarks/shape.h"

struct space propagator_space(const struct layout *layout, enum quark_kind kind);

static inline struct propagator_shape shape_of(const struct field *propagator)
{
    return propagator_shape(quark_kind_of(&propagator->space));
}

/* All zero. On a CPU, pages that are never written, as most of a point source, take no memory. The second
 * is one of spinors. */
struct field propagator_of_kind(struct pool *pool, const struct layout *layout, enum quark_kind kind);
struct field propagator_create(struct pool *pool, const struct layout *layout);

/* Collective. norms[t] = the sum of |entry|^2 over the lattice's slice t across `direction`, which is the
 * pion's correlator. */
int slice_norms(double *norms, const struct field *propagator, int direction, struct domain *domain);

/* From those norms: whether single precision holds the typical entry of each slice that is not zero. */
bool fits_single_precision(const double *norms, int direction, const int lattice[4], enum quark_kind kind);

/* Zeroes the first and the last time slice. A failure is this rank's alone. */
void clear_time_boundaries(struct field *propagator);

#endif
