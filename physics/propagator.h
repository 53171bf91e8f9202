/* Propagators and their sources: twelve columns of plain spinors in host memory. */
#ifndef PHYSICS_PROPAGATOR_H
#define PHYSICS_PROPAGATOR_H

#include "comms/domain.h"
#include "lib/field_sizes.h"
#include "lib/pool.h"

/* Column 3 s + c belongs to source spin s and colour c, and is [local site][spin][colour][re, im]. */
struct propagator {
    double *column[SPINOR];
};

/* All zero. Pages that are never written, as most of a point source, take no memory. */
struct propagator propagator_create(struct pool *pool, const struct domain *domain);

/* Puts the unit matrix on a site of the lattice. */
void propagator_add_point(struct propagator *source, const struct domain *domain, const int at[4]);

/* Collective. correlator[t] = the sum of |entry|^2 over time slice t of the lattice: the pion's correlator.
 */
void propagator_slice_norms(double *correlator, const struct propagator *propagator, struct domain *domain);

/* The m for which C(t) / C(t + 1) is that of cosh(m (t - T / 2)), with t counted from the source; else NaN.
 */
double effective_mass(const double *correlator, int slices, int source_slice, int t);

#endif
