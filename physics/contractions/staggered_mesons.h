/* The local mesons of staggered quarks. Meson n has the spin and the taste Gamma(n) of dslash/gamma.h:
 *
 *   C_n(p, t) = sum_x exp(+i p (x - origin)) sign_n(x - origin) tr[antiquark(x)^+ quark(x)]
 *
 * With eps(x) = (-1)^(x + y + z + t), sign_n has a factor eps(x) (-1)^x_mu for each gamma_mu in Gamma(n), and
 * one more eps(x) that turns the adjoint of a propagator into the way back. So the Goldstone pion, 15, has no
 * sign. */
#ifndef PHYSICS_CONTRACTIONS_STAGGERED_MESONS_H
#define PHYSICS_CONTRACTIONS_STAGGERED_MESONS_H

#include "physics/contractions/contraction.h"

/* Collective. Those from the spectrum's `first_meson` on. */
void contract_staggered_mesons(struct spectrum *spectrum, const struct contraction *c);

#endif
