/* Between four-dimensional quarks and the fields of a Moebius operator M, all in double precision. The
 * propagator of a source eta is q, with
 *
 *   M psi = chi,   chi_0 = (1 - c D_W) P+ eta,   chi_(Ls-1) = (1 - c D_W) P- eta,   the other slices 0
 *   q = P- psi_0 + P+ psi_(Ls-1) */
#ifndef DSLASH_MOBIUS_WALLS_H
#define DSLASH_MOBIUS_WALLS_H

#include "dslash/fermion.h"

/* Collective. Sets the first `count` columns of chi. */
int walls_lift(struct field *chi, const struct field *eta, const struct fermion *fermion, int count);

/* out = P- psi_depth + P+ psi_(Ls-1-depth). Depth 0 gives q, and Ls / 2 the quark at the midpoint. */
void walls_project(struct field *out, const struct field *psi, int depth, const struct columns *columns);

/* out = psi_slice */
void walls_take_slice(struct field *out, const struct field *psi, int slice, const struct columns *columns);

/* out = gamma_mu in, for two fields in four dimensions. */
void walls_multiply_by_gamma(struct field *out, const struct field *in, int mu,
                             const struct columns *columns);

#endif
