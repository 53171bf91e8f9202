/* Propagators and their sources: twelve columns of plain spinors in host memory. */
#ifndef PHYSICS_QUARKS_PROPAGATOR_H
#define PHYSICS_QUARKS_PROPAGATOR_H

#include "comms/domain.h"
#include "lib/base/su3.h"
#include "lib/device/pool.h"
#include "lib/device/record_sizes.h"

/* Column 3 s + c belongs to source spin s and colour c, and is [local site][spin][colour][re, im]. */
struct propagator {
    double *column[SPINOR];
};

/* All zero. Pages that are never written, as most of a point source, take no memory. */
struct propagator propagator_create(struct pool *pool, const struct domain *domain);

/* A column's entries on a local site, by spin and colour. */
static inline dcomplex *spinor_at(double *column, int site)
{
    return (dcomplex *)column + (size_t)site * SPINOR;
}

/* Collective. norms[t] = the sum of |entry|^2 in `count` columns over the lattice's slice t across
 * `direction`. For a propagator that is the pion's correlator. */
void slice_norms(double *norms, double *const *columns, int count, int direction, struct domain *domain);

/* column = factors[t] column + other_factor other, by the lattice's time slice t. NULL factors are 1, and
 * `other` may be NULL. */
void column_combine(double *column, const double *factors, double other_factor, const double *other,
                    const struct domain *domain);

/* Collective. Each site of `out` gets the sum of `in` over its slice across `direction`: a wall sink. */
int propagator_sum_slices(const struct propagator *out, const struct propagator *in, int direction,
                          struct domain *domain);

/* The least nonzero size of a correlator's values, which lie `stride` apart, over the largest; 1 if all are
 * zero. */
double fall_of(const double *correlator, int slices, int stride);

/* The m for which C(t) / C(t + 1) is that of cosh(m (t - T / 2)), with t counted from the source;
 * else NaN. */
double effective_mass(const double *correlator, int slices, int source_slice, int t);

#endif
