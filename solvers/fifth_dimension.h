/* The solution psi of a Moebius operator, from its source eta and its propagator q alone
 * (dslash/mobius/walls.h). The mass joins only the walls, so M(mass) psi = M(1) psi - (1 - mass) lift(q), and
 *
 *   M(1) psi = lift(eta + (1 - mass) q)
 *
 * That is a solve at the Pauli-Villars mass, which takes a few dozen iterations. So no file needs to hold
 * psi. */
#ifndef SOLVERS_FIFTH_DIMENSION_H
#define SOLVERS_FIFTH_DIMENSION_H

#include "solvers/solver.h"

/* The first `count` columns of each take part. */
struct walled_solution {
    const struct field *eta, *q;
    struct field *psi, *chi; /* the second is work space, and is left as lift(eta) */
    int count;
};

/* Collective. Sets psi, as well as a solver with these options needs it for a guess. */
int rebuild_fifth_dimension(const struct walled_solution *solution, const struct fermion *mobius,
                            const struct solver_options *options);

/* Collective, after that. By column, |q - the propagator of psi| / |chi|. If q is the propagator of a
 * solution with the residual r, that difference is the propagator of M(1)^-1 r, which is about as large as r
 * or smaller. `sizes` gets |q| / |chi|. */
int measure_wall_defects(double *defects, double *sizes, const struct walled_solution *solution,
                         struct domain *domain);

#endif
