/* The correlators that need the fifth dimension of a domain-wall solution psi. They are sums over each slice
 * of the lattice and over all columns, so they can be gathered batch by batch. With r = Ls - 1 - s and the
 * quarks of dslash/mobius/walls.h:
 *
 *   midpoint          |the quark at the midpoint|^2, which is J5q
 *   local_axial       -Re q^+ gamma_mu q
 *   conserved_axial   sum_s sign(s) Re psi_r(x)^+ gamma5 (gamma_mu - 1) U_mu(x) psi_s(x + mu)
 *
 * mu is the direction across the slices, and the sign is negative for s < Ls / 2. That current is conserved
 * by Shamir's operator only. */
#ifndef PHYSICS_CONTRACTIONS_WALL_CORRELATORS_H
#define PHYSICS_CONTRACTIONS_WALL_CORRELATORS_H

#include "dslash/mobius/mobius.h"

struct wall_correlators {
    int direction, slices;
    bool has_currents;                                /* or else only the midpoint is measured */
    double *midpoint, *local_axial, *conserved_axial; /* by slice of the lattice */
    double bulk[MAX_SLICES / 2];                      /* by depth: |walls_project|^2 over the lattice */
};

/* All zero. A failure is this rank's alone. */
struct wall_correlators wall_correlators_create(struct pool *pool, const struct geometry *geometry,
                                                int direction, bool has_currents);

/* Collective. Adds `weight` times those of the first `count` columns. */
int wall_correlators_add(struct wall_correlators *sums, double weight, const struct field *psi, int count,
                         const struct fermion *mobius);

#endif
